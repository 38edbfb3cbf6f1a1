//! Git: the user's `git` fetches, and libgit2 reads what arrived.

mod objects;
mod process;
mod reference;
mod remote;
mod repo;

pub use objects::{Blob, Checkout, Objects};
pub use process::{Quiet, Watcher};
pub use reference::{Commit, Reference};
pub use remote::{Remote, Tip};
pub use repo::{Prefix, Repo};
