//! Several projects may export to one folder. Its record says whose each skill is, and each keeps to its own.

use std::collections::BTreeSet;

use crate::common::{Digest, Result, SkillName};
use crate::config::{OwnershipRecord, RECORD};
use crate::format::Repo;
use crate::project::Project;
use crate::sync::{AgentFolder, CopyConflict, SkillCopy};

/// The skills that other projects have in the folder.
#[derive(Default)]
pub struct OthersSkills {
    pub names: BTreeSet<SkillName>,
    /// For those whose names this project wants too.
    pub conflicts: Vec<CopyConflict>,
}

/// Marks `copies` as those of `project`. With `is_forced` they take the place of other projects' skills.
pub fn claim(
    project: &Project,
    host: &Project,
    folder: &AgentFolder,
    copies: &mut [SkillCopy],
    is_forced: bool,
) -> Result<OthersSkills> {
    let exporter = identify(project, host)?;
    copies.iter_mut().for_each(|copy| copy.exporter = exporter);
    let mut others = OthersSkills::default();
    for (name, recorded) in OwnershipRecord::load(&folder.real.join(RECORD))?.unwrap_or_default().skills {
        if recorded.exporter == exporter || !folder.real.join(&*name).exists() {
            continue;
        }
        let is_same = |copy: &SkillCopy| {
            let files = copy.files.iter().map(|file| (&file.entry.path, file.record_digest()));
            files.eq(recorded.files.iter().map(|(path, digest)| (path, *digest)))
        };
        match copies.iter_mut().find(|copy| copy.name == name) {
            None => drop(others.names.insert(name)),
            Some(_) if is_forced => {}
            // A check in a fork or a mirror then gives the same verdict as in the original.
            Some(copy) if is_same(copy) => copy.exporter = recorded.exporter,
            Some(_) => {
                let path = format!("{}/{name}", folder.label);
                others.conflicts.push(CopyConflict {
                    name: name.clone(),
                    message: format!("{path} was exported by another project"),
                    diff: None,
                    help: "give the skill another name; `--force` takes it over, as after a move of this project"
                        .to_owned(),
                    path,
                });
                others.names.insert(name);
            }
        }
    }
    Ok(others)
}

/// What tells `project` from others in each of its clones, and is `None` for the top of `host`. It is a digest, since
/// a public pack must not name a private repository.
fn identify(project: &Project, host: &Project) -> Result<Option<Digest>> {
    let checkout = &project.disk.checkout;
    // Outside a repository the host is whichever folder exists so far, which says nothing lasting of a project.
    let is_in_host = checkout.top() == Some(host.root());
    let name = match host.disk.root.relative(project.root()).filter(|_| is_in_host) {
        Some(inside) if inside.is_root() => return Ok(None),
        Some(inside) => inside.to_string(),
        None => match checkout.remotes()?.first().and_then(|url| Repo::parse(url, project.root()).ok()) {
            Some(remote) => format!("{}:{}", remote.identity(), checkout.prefix()),
            None => project.root().to_string_lossy().into_owned(),
        },
    };
    Ok(Some(Digest::of(name.as_bytes())))
}
