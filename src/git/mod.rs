//! Git: the user's `git` reaches the hosts, and navyk reads what arrives.

mod checkout;
mod error;
mod host;
mod http_session;
mod objects;
pub mod packets;
mod process;

mod remote;

mod commit_tree;
pub mod unpack;

pub use checkout::{Checkout, GitSetting, TrackedKind, conflicts};
pub use host::GitHost;
pub use objects::{Blob, ObjectStore};

pub use remote::Remote;

pub use commit_tree::CommitTree;
