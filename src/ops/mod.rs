//! One function for each thing a user does: options in, outcome out. Nothing here prints or asks.

mod add;
mod change;
mod list;
mod run;
mod scaffold;
mod settings;
mod sync;
mod update;

pub use add::{AddOptions, Added, AddedSkill, Choice, Offered, add, offered};
pub use change::Synced;
pub use list::{InputView, Instructions, Listing, Shown, SkillView, list, show};
pub use run::{Rendered, run};
pub use scaffold::{init, new_skill};
pub use settings::{Edited, Settings, remove, set};
pub use sync::{cache_dir, cache_prune, sync};
pub use update::{FileChange, Move, SkillUpdate, UpdateOptions, Updated, update};
