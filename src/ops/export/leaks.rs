//! What must not leave the project in an export: secrets, and the text of internal skills.

use std::path::PathBuf;
use std::sync::Arc;

use crate::common::{Diagnostic, Error, IoContext, Result, Severity, TextFile, limits};
use crate::format::SKILL_MD;
use crate::lint::secrets;
use crate::prompt::PromptPlan;
use crate::resolve::ResolvedSkill;
use crate::source::FileContent;
use crate::sync::SkillCopy;

/// The real files and folders that `copy` has text of, by way of a step, a requirement, an include or a link too.
fn sources(plan: &PromptPlan, copy: &SkillCopy) -> Vec<PathBuf> {
    let mut sources = vec![];
    for part in plan.skills() {
        let Some((_, real)) = part.files.local() else { continue };
        let included = part.skill.included.iter().map(|file| part.disk.root.path().join(&*file.path));
        sources.push(real.to_path_buf());
        sources.extend(included.map(|path| dunce::canonicalize(&path).unwrap_or(path)));
    }
    for file in &copy.files {
        if let FileContent::File(place) = &file.content {
            sources.push(place.path());
        }
    }
    sources
}

pub fn refuse_internal(plan: &PromptPlan, copy: &SkillCopy, internal: &[Arc<ResolvedSkill>]) -> Result<()> {
    let sources = sources(plan, copy);
    let is_used = |other: &&Arc<ResolvedSkill>| {
        other.files.local().is_some_and(|(_, real)| sources.iter().any(|source| source.starts_with(real)))
    };
    match internal.iter().find(is_used).map(|other| &other.skill.name) {
        Some(name) => {
            Err(Error::content(format!("its export would hold text of `{name}`, which is internal"))
                .hint(format!("make `{}` internal too, or `{name}` public", copy.name)))
        }
        None => Ok(()),
    }
}

/// Refuses the files that tools keep credentials in, and if `seeks_tokens` whatever `lint` would take for a token.
pub fn refuse_secrets(
    resolved: &ResolvedSkill,
    plan: &PromptPlan,
    copy: &SkillCopy,
    seeks_tokens: bool,
) -> Result<()> {
    let (root, mut found) = (&resolved.disk.root, vec![]);
    for source in sources(plan, copy) {
        if secrets::is_credentials_file(&source.file_name().unwrap_or_default().to_string_lossy()) {
            found.push(secrets::credentials_file(root.show(&source)));
        }
    }
    if seeks_tokens {
        found.extend(tokens(resolved, plan, copy)?);
    }
    if found.is_empty() {
        return Ok(());
    }
    let as_error = |found: Diagnostic| found.with_severity(Severity::Error);
    Err(Error::caused_by("its export would hold a secret", found.into_iter().map(as_error).collect()))
}

fn tokens(resolved: &ResolvedSkill, plan: &PromptPlan, copy: &SkillCopy) -> Result<Vec<Diagnostic>> {
    let mut found = vec![];
    // These are what SKILL.md is made of, and a token is reported where it can be taken out.
    plan.skills().flat_map(|part| part.skill.text_files()).for_each(|file| secrets::check(file, &mut found));
    for file in copy.files.iter().filter(|file| *file.entry.path != *SKILL_MD) {
        let place = match &file.content {
            FileContent::File(place) => place.path(),
            FileContent::Made(_) => file.entry.path.under(resolved.folder().unwrap_or("".as_ref())),
        };
        let bytes = file.content.read(limits::FOLDER_BYTES).doing("read", &place)?;
        // A token can be read in a database or a file of another encoding as well.
        let text = encoding_rs::UTF_8.decode(&bytes).0.into_owned();
        secrets::check(&TextFile::new(resolved.disk.root.show(&place), text), &mut found);
    }
    let escape = "if it is no secret, set `secret: off` under `lint` in navyk.yaml";
    Ok(found.into_iter().map(|found| found.help(escape)).collect())
}
