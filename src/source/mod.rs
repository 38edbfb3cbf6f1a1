//! Where skills come from. Each source yields a skill's files and says where they came from.

pub mod bundled;
pub mod fetch;
pub mod local;

use std::fmt;
use std::path::PathBuf;

use serde::Serialize;

use crate::cache::Snapshot;
use crate::common::RelPath;
use crate::config::lock::Pin;
use crate::format::Repo;
use bundled::Bundled;

/// The kind of source that a skill comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// Ships with navyk, and is always available.
    System,
    /// Ships with navyk, and is available once it is named or its stack is detected.
    Catalog,
    /// Comes from another git repository.
    Import,
    /// Lies in this repository.
    Local,
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::System => "system",
            Self::Catalog => "catalog",
            Self::Import => "import",
            Self::Local => "local",
        })
    }
}

/// Where a skill's files are.
#[derive(Clone, Debug)]
pub enum Home {
    Bundled(Bundled),
    Local {
        /// Its folder or single file, as the project names it.
        path: RelPath,
        /// The same, without links.
        real: PathBuf,
    },
    Git {
        pin: Box<Pin>,
        snapshot: Snapshot,
        /// The base that it is inherited from.
        via: Option<Repo>,
    },
}

impl Home {
    pub fn origin(&self) -> Origin {
        match self {
            Self::Bundled(bundled) => bundled.origin,
            Self::Local { .. } => Origin::Local,
            Self::Git { .. } => Origin::Import,
        }
    }
}

impl fmt::Display for Home {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bundled(_) => write!(out, "bundled with navyk"),
            Self::Local { path, .. } => write!(out, "{path}"),
            Self::Git { pin, via, .. } => {
                write!(out, "{} at {}", pin.source, pin.commit.short())?;
                via.iter()
                    .filter(|base| **base != pin.source.repo)
                    .try_for_each(|base| write!(out, ", via {base}"))
            }
        }
    }
}
