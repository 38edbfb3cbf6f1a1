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

pub use checkout::{Checkout, GitSetting, TrackedFile, TrackedKind, conflicts};
pub use history::{BlobId, SkillVersion};
pub use objects::{Blob, ObjectReader, ObjectStore};
pub use transport::RemoteTransport;

pub use remote::{Remote, SkillPlace};

pub use commit_tree::{CommitTree, PathKind, SkillBlobs};
pub use merge_text::merge_text;

use crate::common::{Error, Result};

/// Makes `folder` an empty repository, so that git and agents look for nothing in the folders above it.
pub fn init_scratch(folder: &std::path::Path) -> Result<()> {
    let made =
        git2::Repository::init_opts(folder, git2::RepositoryInitOptions::new().external_template(false));
    made.map(drop)
        .map_err(|cause| Error::environment(format!("cannot write in {}: {cause}", folder.display())))
}
