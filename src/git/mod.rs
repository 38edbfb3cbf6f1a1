//! Git: the user's `git` reaches the hosts, and navyk reads what arrives.

mod checkout;
mod conversation;
mod error;
mod host;
mod objects;
mod process;

mod remote;

mod revision;
mod spool;

pub use checkout::{Checkout, MergeConflict, Setting, TrackedKind};
pub use host::Host;
pub use objects::{Blob, Store};

pub use remote::{Remote, Tip};

pub use revision::Revision;
