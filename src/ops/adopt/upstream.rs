//! Fetches the version that each claimed skill was installed from.

use std::collections::{BTreeMap, HashMap};
use std::sync::Mutex;

use super::installed::InstalledSkill;
use crate::common::{Network, Result, SkillName, locked, parallel};
use crate::config::foreign::ForeignSource;
use crate::format::GitRef;
use crate::project::Project;
use crate::source::git::Download;
use crate::source::git::recover::{SoughtSkill, recover};
use crate::source::{FetchRequest, VerifyScope};

/// One result for each of `sources`, whose repositories have been allowed, and which come with the time of their lock.
/// Hosts are asked side by side.
pub fn fetch(
    project: &Project,
    sources: &BTreeMap<SkillName, (&ForeignSource, Option<i64>)>,
    installed: &BTreeMap<SkillName, InstalledSkill>,
) -> BTreeMap<SkillName, Result<Download>> {
    let mut by_repo = HashMap::<_, BTreeMap<(bool, &GitRef), Vec<SoughtSkill>>>::new();
    for (name, &(source, locked_at)) in sources {
        let copies = installed.get(name).into_iter().flat_map(|skill| &skill.copies);
        let copies =
            copies.map(|copy| copy.files.iter().map(|(path, file)| (path, &file.bytes[..])).collect());
        // Looking up a commit brings history without trees, and git would then not fetch that history again.
        let may_be_commit = source.reference.to_string().bytes().all(|byte| byte.is_ascii_hexdigit());
        let same_ref = by_repo.entry(&source.repo).or_default().entry((may_be_commit, &source.reference));
        same_ref.or_default().push(SoughtSkill { name, source, copies: copies.collect(), locked_at });
    }
    let results = Mutex::new(BTreeMap::new());
    parallel::each_waiting(by_repo.into_iter().collect(), |(repo, by_ref)| {
        let (mut names, mut requests) = (vec![], vec![]);
        for skills in by_ref.values() {
            let found = project.fetcher.with_remote(repo, |remote| recover(remote, skills));
            for (skill, found) in
                skills.iter().zip(found.unwrap_or_else(|error| vec![Err(error); skills.len()]))
            {
                match found {
                    Ok((source, commit)) => {
                        names.push(skill.name.clone());
                        requests
                            .push(FetchRequest { commit: Some(commit), ..FetchRequest::new(source, None) });
                    }
                    Err(error) => drop(locked(&results).insert(skill.name.clone(), Err(error))),
                }
            }
        }
        let downloads = project.fetcher.obtain(&requests, VerifyScope::AllFiles, Network::Online);
        // Hundreds of hosts that all stay connected would use up the process's files.
        let _ = project.fetcher.with_remote(repo, |remote| {
            remote.hang_up();
            Ok(())
        });
        locked(&results).extend(names.into_iter().zip(downloads));
    });
    std::mem::take(&mut locked(&results))
}
