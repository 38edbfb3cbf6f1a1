//! One function for each thing a user does: options in, outcome out. Nothing here prints or asks.

mod add;
mod adopt;
mod audit;
mod convert;
mod diff;
mod export;
mod fleet;
mod hand_over;
mod lint;
mod list;
mod named_settings;
pub(crate) mod patch;
mod pins;
mod pointed;
mod register;
mod run;
mod scaffold;
mod search;
mod select;
mod serve;
mod settings;
mod switch;
mod sync;
mod sync_report;
mod system_prompt;
mod test;
mod transaction;
mod trust;
mod update;

pub use add::{
    AddOptions, Added, AddedSkill, LeftOut, SkillChoice, SourceContents, SourceSkill, add, source_contents,
    split_skill,
};
pub use adopt::{Adopted, AdoptedSkill, adopt};
pub use audit::{AuditedSkill, audit};
pub use convert::convert;
pub use diff::diff;
pub use export::export;
pub use fleet::{FleetRepository, FleetSkill, fleet};
pub use hand_over::{ask_model, hook, launch};
pub use lint::{LintReport, lint};
pub use list::{CompletionKind, InputView, Listing, SkillView, list, names, show};
pub use patch::{PatchAction, patch};
pub use pins::{FileChange, PinMove, PinReport, SkillUpdate};
pub use pointed::pointed_at;
pub use run::{Rendered, prepare, run};
pub use scaffold::{InitOptions, init, likely_agents, new_skill};
pub use search::{FoundSkill, SearchFailure, SearchOptions, search};
pub use select::{DetectedStack, TriggerResult, detect, find};
pub use serve::{ServedSkill, SkillSignature, fingerprint, served_skill, served_skills, signatures, suggest};
pub use settings::{Edited, SettingsChange, remove, set};
pub use switch::set_enabled;
pub use sync::{cache_dir, cache_prune, sync};
pub use sync_report::SyncReport;
pub use system_prompt::{PromptOptions, SystemPrompt, system_prompt};
pub use test::{
    CaseResult, Change, GroupResult, ModelRuns, Rate, Rerouted, StatusCounts, TestKind, TestOptions,
    TestReport, TestStatus, test,
};
pub use trust::trust;
pub use update::{NewerTag, UpdateOptions, UpdateTest, Updated, update};

// What the options and the outcomes hold of the layers below.
pub use crate::config::schema::{ai_schema, navyk_schema};
pub use crate::lint::explain;
pub(crate) use crate::prompt::{Ask, Audience};
pub(crate) use crate::resolve::{FailedSkill, Reach};
pub use crate::runner::batch::{BatchOptions, Responder};
pub use crate::runner::model::{ModelEvent, ModelOptions, Tokens};
pub use crate::select::Match;
pub use crate::select::budget::{BudgetShare, Inclusion};
pub use crate::select::public_index::VARIABLE as INDEX_VARIABLE;
pub use crate::source::Origin;
pub use crate::sync::{ChangeKind, CopyChange, CopyConflict, SyncMode};
