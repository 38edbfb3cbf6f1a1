//! One function for each thing a user does: options in, outcome out. Nothing here prints or asks.

mod list;
mod run;
mod scaffold;

pub use list::{InputView, Listing, Shown, SkillView, list, show};
pub use run::{Rendered, run};
pub use scaffold::{init, new_skill};
