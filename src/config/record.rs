//! The ownership record: which files in an agent's folder navyk wrote, and what it wrote.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::common::{
    Digest, Error, IoContext, RelPath, Result, Rule, SkillName, conflict_markers, fs, limits, text,
};

/// The record's name in an agent's skills folder.
pub const RECORD: &str = ".navyk.json";
/// The record that a sync is working towards. It outlives only a sync that was cut short.
pub const PENDING: &str = ".navyk-pending.json";

const VERSION: u32 = 1;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RecordedSkill {
    /// For a bundled skill, the digest of the text that navyk shipped.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub bundled: Option<Digest>,
    /// For an export, what stands for the project that wrote it, unless that is the top of the folder's repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exporter: Option<Digest>,
    /// Whether it is the copy of a skill of this repository.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub local: bool,
    pub files: BTreeMap<RelPath, Digest>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct OwnershipRecord {
    version: u32,
    pub skills: BTreeMap<SkillName, RecordedSkill>,
}

impl Default for OwnershipRecord {
    fn default() -> Self {
        Self { version: VERSION, skills: BTreeMap::new() }
    }
}

impl OwnershipRecord {
    /// Reads the record at `path`, if there is one.
    pub fn load(path: &Path) -> Result<Option<Self>> {
        let refuse = |why: &str| Error::content(format!("{} {why}", path.display()));
        match fs::optional(std::fs::symlink_metadata(path)).doing("read", path)? {
            None => return Ok(None),
            Some(metadata) if !metadata.is_file() => {
                return Err(refuse("is not a regular file").hint("remove it"));
            }
            Some(_) => {}
        }
        let bytes = fs::read(path, limits::FOLDER_BYTES).doing("read", path)?;
        Self::parse(&text::decode(&bytes).unwrap_or_default())
            .map(Some)
            .map_err(|error| Error { message: refuse(&error.message).message, ..error })
    }

    pub fn parse(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        if conflict_markers::first(text).is_some() {
            return Err(Error::breaking(Rule::MergeConflict, "has a merge conflict")
                .hint("run `navyk sync`; if the markers have been committed, delete this file first"));
        }
        match serde_json::from_str::<Self>(text) {
            Ok(record) if record.version == VERSION => Ok(record),
            Err(cause)
                if serde_json::from_str(text).map_or(true, |Versioned { version }| version == VERSION) =>
            {
                Err(Error::content(format!("is damaged: {cause}"))
                    .hint("restore it from git, or delete it and run `navyk sync` to take the copies back"))
            }
            _ => Err(Error::content("has a format that this navyk does not know").hint("upgrade navyk")),
        }
    }

    /// Writes the record of `skills` without holding its text, which may be many megabytes.
    pub fn write<'a>(
        skills: impl IntoIterator<Item = (&'a SkillName, &'a RecordedSkill)>,
        out: impl Write,
    ) -> io::Result<()> {
        #[derive(Serialize)]
        struct Borrowed<'a> {
            version: u32,
            skills: BTreeMap<&'a SkillName, &'a RecordedSkill>,
        }
        let mut out = BufWriter::new(out);
        serde_json::to_writer_pretty(
            &mut out,
            &Borrowed { version: VERSION, skills: skills.into_iter().collect() },
        )?;
        out.write_all(b"\n").and_then(|()| out.flush())
    }
}
