//! What the names that a loop brings stand for in one of its turns.

use minijinja::Value;

/// The names that follow the item's in the scope. Each is a whole name, so any other `loop.…` is no tag.
pub const LOOP_FACTS: [&str; 5] = ["loop.index", "loop.index0", "loop.first", "loop.last", "loop.length"];
pub const LOOP_NAMES: usize = 1 + LOOP_FACTS.len();

#[derive(Clone, Copy, Default)]
pub struct Turn<'a> {
    pub items: &'a [String],
    pub index: usize,
}

impl Turn<'_> {
    /// The item for 0, and after that the facts in their order.
    pub fn value(&self, name: usize) -> Value {
        match name {
            0 => self.items.get(self.index).map_or("", String::as_str).into(),
            1 => (self.index + 1).into(),
            2 => self.index.into(),
            3 => (self.index == 0).into(),
            4 => (self.index + 1 == self.items.len()).into(),
            _ => self.items.len().into(),
        }
    }
}
