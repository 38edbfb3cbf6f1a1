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

pub use checkout::{Checkout, Setting, TrackedKind, conflicts};
pub use host::Host;
pub use objects::{Blob, Store};

pub use remote::Remote;

pub use revision::Revision;
