//! Reads a fetched skill with the files that it includes, which each kind of source keeps in its own way.

use std::sync::Arc;

use super::{FetchedSkill, LocalSource, SkillFiles, bundled};
use crate::common::{Diagnostic, Error, IoContext, RelPath, Result, Rule, SkillName, TextFile, fs};
use crate::format::skill::carried::carried_path;
use crate::format::{SKILL_MD, Skill, SkillForm};

impl FetchedSkill {
    /// As [`Skill::read`]. `disk` has the files of a local skill's project.
    pub fn read(&self, name: SkillName, disk: &LocalSource) -> (Skill, Vec<Diagnostic>) {
        let (mut skill, mut problems) = Skill::read(name, self.form, &self.text);
        if problems.is_empty() && skill.has_includes() {
            let place = match &self.files {
                SkillFiles::Local { path, real, .. } => disk.root.relative(real).unwrap_or(path.clone()),
                SkillFiles::Git { pin, .. } => pin.source.path.clone(),
                SkillFiles::Bundled(bundled) => bundled.folder(),
            };
            let main = if self.form == SkillForm::Folder { place.join(SKILL_MD) } else { place };
            problems.extend(skill.include(&main, &mut |path| self.included(path, &main, disk)).err());
        }
        (skill, problems)
    }

    fn included(&self, path: &RelPath, main: &RelPath, disk: &LocalSource) -> Result<Option<Arc<TextFile>>> {
        let (pin, snapshot) = match &self.files {
            SkillFiles::Local { .. } => return disk.included(path, main),
            SkillFiles::Git { pin, snapshot, .. } => (pin, snapshot),
            SkillFiles::Bundled(_) => {
                return bundled::shared(path)
                    .map(|bytes| as_text(format!("navyk:{path}"), Ok(bytes.to_vec())))
                    .transpose();
            }
        };
        let place = path.below(&pin.source.path).unwrap_or_else(|| carried_path(path));
        let Some(entry) = snapshot.file(&place) else { return Ok(None) };
        let bytes = snapshot.checked(&entry).ok_or_else(|| {
            Error::environment(format!("the cached {path} is damaged")).hint("`navyk sync` fetches it again")
        })?;
        let file = as_text(format!("{}:{path}", pin.source.repo), Ok(bytes))?;
        // Its words become those of SKILL.md, and so do its paths.
        let mended = self.files.mended_text(&RelPath::fixed(SKILL_MD), &file.text);
        Ok(Some(mended.map_or(file.clone(), |text| TextFile::new(&*file.path, text))))
    }
}

impl LocalSource {
    /// The file at `path`, for the skill whose file is `main`. A clone must not read `.env` into a prompt.
    fn included(&self, path: &RelPath, main: &RelPath) -> Result<Option<Arc<TextFile>>> {
        let real = self.follow(path)?;
        self.checkout.require_on_disk(path)?;
        if !fs::optional(real.metadata()).doing("read", &real)?.is_some_and(|found| found.is_file()) {
            return Ok(None);
        }
        self.refuse_hidden(&self.root.relative(&real).unwrap_or(path.clone()), main)?;
        // A skill that git ignores as a whole still has its own files, apart from those that start with a dot.
        let is_own = path.below(&main.parent()).is_some_and(|own| {
            main.file_name() == SKILL_MD && own.parts().all(|part| !part.starts_with('.'))
        });
        if self.is_ignored(path)? && !(is_own && self.is_ignored(main)?) {
            return Err(Error::breaking(
                Rule::IgnoredFile,
                format!("git ignores {path}, so it is not included"),
            )
            .hint("remove the tag; only if the file holds nothing private, commit it instead"));
        }
        as_text(format!("{}{path}", self.shown_root), fs::read(&real, crate::common::limits::FILE)).map(Some)
    }
}

fn as_text(shown: String, bytes: std::io::Result<Vec<u8>>) -> Result<Arc<TextFile>> {
    fs::to_source(shown, bytes)
        .map_err(|found| Error::breaking(found.rule, found.message.clone()).hints(found.help.clone()))
}
