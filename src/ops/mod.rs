//! One function for each thing a user does: options in, outcome out. Nothing here prints or asks.

mod add;
mod change;
mod convert;
mod fleet;
mod hook;
mod list;
mod pins;
mod register;
mod run;
mod scaffold;
mod select;
mod settings;
mod sync;
mod synced;
mod system_prompt;
mod trust;
mod update;

pub use crate::config::schema::{ai_schema, navyk_schema};
pub use crate::lint::{Linted, explain, lint};
pub use crate::select::Match;
pub use crate::select::budget::{Extent, Spending};

pub use add::{AddOptions, AddedSkill, Choice, Offered, add, offered};
pub use convert::convert;
pub use fleet::{Holding, Member, fleet};
pub use hook::hook;
pub use list::{InputView, Listing, SkillView, list, show};
pub use pins::{FileChange, Move, PinReport, SkillUpdate};
pub use run::{Rendered, run};
pub(crate) use run::{plan, render, render_line};
pub use scaffold::{InitOptions, init, new_skill};
pub use select::{Signature, Trial, detect, find};
pub use settings::{Edited, Settings, remove, set};
pub use sync::{cache_dir, cache_prune, sync};
pub use synced::Synced;
pub use system_prompt::{PromptOptions, SystemPrompt, system_prompt};
pub use trust::trust;
pub use update::{UpdateOptions, Updated, update};
