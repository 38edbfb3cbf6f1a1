//! Git: the user's `git` reaches the hosts, and navyk reads what arrives.

mod checkout;
mod error;
mod history;
mod http_session;
mod merge_text;
mod objects;
pub mod packets;
mod process;
mod transport;

mod remote;

mod commit_tree;
pub mod unpack;

pub use checkout::{Checkout, GitSetting, TrackedKind, conflicts};
pub use history::{BlobId, SkillVersion};
pub use objects::{Blob, ObjectReader, ObjectStore};
pub use transport::RemoteTransport;

pub use remote::{Remote, SkillPlace};

pub use commit_tree::{CommitTree, PathKind, SkillBlobs};
pub use merge_text::merge_text;
