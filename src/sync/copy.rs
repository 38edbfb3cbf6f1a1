//! What the copy of a skill in an agent's folder should hold.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use super::header;
use super::local_links::{self, OutsideFiles};
use crate::common::{
    Digest, DigestCache, Error, IoContext, Network, RelPath, Result, RootFolder, SkillName, digest, escape,
    fs, limits, windows, words,
};
use crate::config::record::RecordedSkill;
use crate::format::skill::carried::carried_path;
use crate::format::{FileEntry, SKILL_MD, references};
use crate::project::Project;
use crate::prompt::{Audience, PromptPlan};
use crate::resolve::{Reach, Resolution, ResolvedSkill, Resolver, SkillQuery};
use crate::source::{FileContent, FilePlace, Origin, VerifyScope};

/// Codex ignores `disable-model-invocation`, and reads this file instead.
const CODEX_POLICY: (&str, &str) = ("agents/openai.yaml", "policy:\n  allow_implicit_invocation: false\n");

#[derive(Debug)]
pub struct SkillCopy {
    pub name: SkillName,
    /// Sorted by path.
    pub files: Vec<CopyFile>,
    /// The real folder of a local skill.
    pub local_folder: Option<PathBuf>,
    /// Whether the repository has instructions or defaults for it.
    pub has_settings: bool,
    /// The digest of a bundled skill's text.
    pub bundled: Option<Digest>,
    /// See [`RecordedSkill::exporter`].
    pub exporter: Option<Digest>,
    /// Where an edit to the copy belongs.
    pub edit_hint: String,
    recorded: OnceLock<Arc<RecordedSkill>>,
}

#[derive(Debug)]
pub struct CopyFile {
    pub entry: FileEntry,
    pub content: FileContent,
    record_digest: OnceLock<Digest>,
}

impl CopyFile {
    fn made(path: &'static str, bytes: Vec<u8>) -> Self {
        let entry = FileEntry::of(path, &bytes);
        Self { entry, content: FileContent::Made(bytes), record_digest: OnceLock::new() }
    }

    fn mend_local_links(
        &mut self,
        resolution: &Resolution,
        resolved: &ResolvedSkill,
        outside: &OutsideFiles,
    ) -> Result<()> {
        let may_climb = |bytes: &[u8]| memchr::memmem::find(bytes, b"../").is_some();
        let is_read = matches!(self.content, FileContent::File(_)) && *self.entry.path == *SKILL_MD;
        if !references::is_markdown(&self.entry.path)
            || (is_read && !may_climb(resolved.skill.file.text.as_bytes()))
        {
            return Ok(());
        }
        let Some(bytes) = self.bytes().filter(|bytes| may_climb(bytes)) else { return Ok(()) };
        // With LF line ends, the result is the same in every checkout.
        let Ok(file) = fs::to_source(String::new(), Ok(bytes)) else { return Ok(()) };
        if let Some(text) = local_links::mend(resolution, resolved, &self.entry.path, &file.text, outside)? {
            let entry = FileEntry { digest: Digest::of(text.as_bytes()), ..self.entry.clone() };
            *self =
                Self { entry, content: FileContent::Made(text.into_bytes()), record_digest: OnceLock::new() };
        }
        Ok(())
    }

    pub fn size(&self) -> std::io::Result<u64> {
        match &self.content {
            FileContent::Made(bytes) => Ok(bytes.len() as u64),
            FileContent::File(place) => place.path().metadata().map(|metadata| metadata.len()),
        }
    }

    /// The digest for the record. A checkout evens out mixed line ends, so such a file goes by its form with LF,
    /// which every checkout of it leads back to.
    pub fn record_digest(&self) -> Digest {
        let even_out = || {
            let bytes = self.bytes().filter(|bytes| digest::has_mixed_line_ends(bytes))?;
            let [_, lf, _] = Digest::of_each_spelling(&bytes);
            Some(lf)
        };
        *self.record_digest.get_or_init(|| even_out().unwrap_or(self.entry.digest))
    }

    /// Its digests as it is, with LF line ends and with CRLF.
    pub fn spellings(&self) -> Result<[Digest; 3]> {
        match &self.content {
            FileContent::Made(bytes) => Ok(Digest::of_each_spelling(bytes)),
            FileContent::File(place) => {
                let path = place.path();
                Digest::of_each_spelling_of(&path).doing("read", &path)
            }
        }
    }

    /// The content, unless it is too large to compare by eye.
    pub fn bytes(&self) -> Option<Vec<u8>> {
        self.content.read(limits::FILE).ok()
    }
}

impl SkillCopy {
    pub fn new(
        resolver: &Resolver,
        resolution: &Resolution,
        resolved: &Arc<ResolvedSkill>,
        digests: &DigestCache,
    ) -> Result<Self> {
        let plan = PromptPlan::of(resolved.clone(), &resolver.lookup(resolution))?;
        let mut copy = Self::make(resolver, resolution, resolved, &plan, digests, &OutsideFiles::Linked)?;
        if resolved.skill.manual
            && resolver.agents().unwrap_or_default().iter().any(|agent| agent.name == "codex")
        {
            copy.keep_from_codex();
        }
        Ok(copy)
    }

    /// A copy of a local skill that works in any project and with any agent.
    pub fn for_export(
        resolver: &Resolver,
        resolution: &Resolution,
        resolved: &Arc<ResolvedSkill>,
        plan: &PromptPlan,
    ) -> Result<Self> {
        let (outside, disk) = (OutsideFiles::Carried(Default::default()), &resolved.disk);
        let mut copy = Self::make(resolver, resolution, resolved, plan, &DigestCache::default(), &outside)?;
        if resolved.skill.manual {
            copy.keep_from_codex();
        }
        let OutsideFiles::Carried(targets) = outside else { return Ok(copy) };
        for target in targets.take() {
            for (path, real) in disk.files_at(&target)? {
                resolved.files.local().iter().try_for_each(|(skill, _)| disk.refuse_hidden(&path, skill))?;
                let executable = fs::is_executable(&real.metadata().doing("read", &real)?) == Some(true);
                let digest = Digest::of_file_with_lf(&real).doing("read", &real)?;
                let entry = FileEntry { path: carried_path(&path), digest, executable };
                put(
                    &mut copy.files,
                    CopyFile {
                        entry,
                        content: FileContent::File(FilePlace::At(real)),
                        record_digest: digest.into(),
                    },
                );
            }
        }
        Ok(copy)
    }

    /// Has Codex wait until the skill is named, unless the skill has a policy of its own.
    fn keep_from_codex(&mut self) {
        if self.files.iter().all(|file| *file.entry.path != *CODEX_POLICY.0) {
            put(&mut self.files, CopyFile::made(CODEX_POLICY.0, CODEX_POLICY.1.into()));
        }
    }

    fn make(
        resolver: &Resolver,
        resolution: &Resolution,
        resolved: &Arc<ResolvedSkill>,
        plan: &PromptPlan,
        digests: &DigestCache,
        outside: &OutsideFiles,
    ) -> Result<Self> {
        let (skill, name, skill_files) = (&resolved.skill, &resolved.skill.name, &resolved.files);
        if windows::is_device(name) {
            let refusal = Error::content(format!("the name `{name}` {}", windows::DEVICE));
            return Err(refusal.hint("rename its folder, or add an import under another name, with `--as`"));
        }
        let listed = skill_files.list(skill.form, &resolved.disk, digests)?;
        let mut files = Vec::with_capacity(listed.len());
        for (entry, content) in listed {
            // A local file's digest is the same in every checkout already.
            let record_digest =
                if skill_files.local().is_some() { entry.digest.into() } else { OnceLock::new() };
            files.push(CopyFile { entry, content, record_digest });
        }

        let mut bound = plan.bind_open(name, &Default::default())?;
        for other in plan.skills().skip(1).filter(|other| other.origin() == Origin::Local) {
            if let Some(folder) = other.folder()
                && other.disk.files(folder)?.len() == 1
            {
                bound.without_files.push(other.skill.name.clone());
            }
        }
        let body = plan.write(&bound, Audience::Copy)?;
        let is_redescribed =
            resolver.shared.overrides.get(&**name).is_some_and(|found| found.description.is_some());
        if is_redescribed
            || header::needs_rewriting(skill)
            || body != skill.body()
            || skill.body.source.is_spliced()
            || skill.file.has_mark
            || !skill.file.text.starts_with("---")
        {
            let opening = skill.header.strict_opening(&skill.file);
            let text = format!("{opening}{}---\n{body}", header::rewrite(skill, is_redescribed));
            put(&mut files, CopyFile::made(SKILL_MD, text.into_bytes()));
        }
        if skill_files.local().is_some() {
            files.iter_mut().try_for_each(|file| file.mend_local_links(resolution, resolved, outside))?;
        }

        Ok(Self {
            name: name.clone(),
            files,
            recorded: OnceLock::new(),
            has_settings: is_redescribed
                || !resolved.instructions.is_empty()
                || !resolved.defaults.is_empty(),
            local_folder: skill_files.local().and(resolved.folder()).map(PathBuf::from),
            bundled: skill_files.bundled().map(|_| {
                Digest::of(skill.text_files().map(|file| &*file.text).collect::<String>().as_bytes())
            }),
            exporter: None,
            edit_hint: edit_hint(resolved),
        })
    }

    /// The copy of the skill `name`, as far as it can be had without the network.
    pub fn of(project: &Project, name: &str) -> Option<Self> {
        let resolver = Resolver::new(project).ok()?;
        let resolution = resolver.resolve(SkillQuery {
            name: Some(name),
            network: Network::Offline,
            ..SkillQuery::all(Reach::Declared, VerifyScope::AllFiles)
        });
        Self::new(&resolver, &resolution, resolution.get(name)?, &DigestCache::default()).ok()
    }

    /// The files of the project that it is copied from.
    pub fn local_sources(&self, root: &RootFolder) -> Vec<RelPath> {
        let source = |file: &CopyFile| match (&file.content, &self.local_folder) {
            (FileContent::File(place), Some(_)) => root.relative(&place.path()),
            _ => None,
        };
        self.files.iter().filter_map(source).collect()
    }

    /// `recorded`, held only once for all the folders whose records say the same of this copy.
    pub fn share(&self, recorded: RecordedSkill) -> Arc<RecordedSkill> {
        let recorded = Arc::new(recorded);
        let first = self.recorded.get_or_init(|| recorded.clone());
        if *first == recorded { first.clone() } else { recorded }
    }

    /// Replaces its SKILL.md.
    pub fn set_skill_md(&mut self, text: String) {
        put(&mut self.files, CopyFile::made(SKILL_MD, text.into_bytes()));
    }

    /// The content of the file that an agent has asked for.
    pub fn read(&self, path: &str, limit: usize) -> Result<Vec<u8>> {
        let Some(file) = RelPath::parse(path).ok().and_then(|path| self.file(&path)) else {
            let files = words::list(self.files.iter().map(|file| &file.entry.path), "and");
            return Err(
                Error::usage(format!("`{}` has no file `{path}`", self.name)).hint(format!("it has {files}"))
            );
        };
        file.content.read(limit).doing("read", path.as_ref())
    }

    pub fn file(&self, path: &RelPath) -> Option<&CopyFile> {
        self.files.binary_search_by(|file| file.entry.path.cmp(path)).ok().map(|at| &self.files[at])
    }
}

fn edit_hint(resolved: &ResolvedSkill) -> String {
    let (name, skill_files) = (&resolved.skill.name, &resolved.files);
    match skill_files.local() {
        Some(_) if resolved.disk.layout.home.is_some() => {
            format!("make the edit in {skill_files} of your settings folder")
        }
        Some(_) => format!("make the edit in {skill_files}"),
        None if resolved.pin().is_some() => {
            format!("keep the edit with `navyk patch {}`", escape::shell_word(name))
        }
        None => format!(
            "keep the edit with `navyk set {name} --instructions TEXT`, or in a local skill of that name"
        ),
    }
}

/// Adds `file` to the sorted `files`, in place of any with its path.
fn put(files: &mut Vec<CopyFile>, file: CopyFile) {
    match files.binary_search_by(|other| other.entry.path.cmp(&file.entry.path)) {
        Ok(at) => files[at] = file,
        Err(at) => files.insert(at, file),
    }
}
