//! The Skills extension: each skill's files, as `sync` would write them, under `skill://NAME/FILE`.

use base64::Engine;
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::state::View;
use crate::digest::Memo;
use crate::error::{Error, IoContext, Result};
use crate::escape::URI_PATH;
use crate::name::{self, RelPath};
use crate::resolve::{Query, Reach, Resolution, Resolved, Resolver};
use crate::skill::{Form, MANIFEST, Skill};
use crate::source::fetch::Use;
use crate::sync::SkillCopy;
use crate::{limits, words};

fn uri(name: &str, path: &str) -> String {
    format!("skill://{}/{}", utf8_percent_encode(name, URI_PATH), utf8_percent_encode(path, URI_PATH))
}

fn split(uri: &str) -> Result<(String, String)> {
    let parts = uri.strip_prefix("skill://").and_then(|rest| rest.split_once('/'));
    let (name, path) =
        parts.ok_or_else(|| Error::usage(format!("`{uri}` is not of the form skill://NAME/FILE")))?;
    Ok([name, path].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()).into())
}

/// The extension takes only names that the Agent Skills specification allows.
fn is_servable(resolved: &Resolved) -> bool {
    name::spec_violation(&resolved.skill.name).is_none()
}

pub fn copy_of(resolver: &Resolver, name: &str) -> Result<SkillCopy> {
    SkillCopy::new(resolver, &Resolution::default(), &resolver.one(name, Reach::Available)?, &Memo::default())
}

pub fn content(copy: &SkillCopy, path: &str, limit: usize) -> Result<Vec<u8>> {
    let file = RelPath::parse(path).ok().and_then(|path| copy.file(&path)).ok_or_else(|| {
        let files = words::list(copy.files.iter().map(|file| &file.entry.path), "and");
        Error::usage(format!("`{}` has no file `{path}`", copy.name)).hint(format!("it has {files}"))
    })?;
    file.read(limit).doing("read", path.as_ref())
}

fn manifest(copy: &SkillCopy) -> Result<Value> {
    let text = crate::fs::to_source(MANIFEST.to_owned(), Ok(content(copy, MANIFEST, limits::FOLDER_BYTES)?));
    let text =
        text.map_err(|found| Error::caused_by(format!("cannot serve `{}`", copy.name), vec![found]))?;
    let describe = |file: &crate::sync::CopyFile| {
        let size = file.size().doing("read", (*file.entry.path).as_ref())?;
        Ok(json!({"uri": uri(&copy.name, &file.entry.path), "digest": file.entry.digest, "size": size}))
    };
    Ok(json!({
        "uri": uri(&copy.name, MANIFEST),
        "frontmatter": Skill::read(copy.name.clone(), Form::Folder, &text).0.header.root.to_json(),
        "resources": copy.files.iter().map(describe).collect::<Result<Vec<_>>>()?,
    }))
}

pub fn list(view: &View) -> Result<Value> {
    let resolution = Resolver::new(&view.project)?.all(Reach::Available);
    let skills = resolution.skills.iter().map(|resolved| &resolved.skill);
    let describe = |skill: &Skill| json!({"uri": uri(&skill.name, MANIFEST), "name": skill.name, "description": skill.description, "mimeType": "text/markdown"});
    Ok(json!({"resources": skills.map(describe).collect::<Vec<_>>()}))
}

pub fn read(view: &View, uri: &str) -> Result<Value> {
    let (name, path) = split(uri)?;
    let bytes = content(&copy_of(&Resolver::new(&view.project)?, &name)?, &path, limits::PROMPT)?;
    let content = match String::from_utf8(bytes) {
        Ok(text) => {
            json!({"uri": uri, "mimeType": if path.ends_with(".md") { "text/markdown" } else { "text/plain" }, "text": text})
        }
        Err(bytes) => {
            json!({"uri": uri, "mimeType": "application/octet-stream", "blob": base64::engine::general_purpose::STANDARD.encode(bytes.as_bytes())})
        }
    };
    Ok(json!({"contents": [content]}))
}

pub fn list_skills(view: &View) -> Result<Value> {
    let resolver = Resolver::new(&view.project)?;
    let resolution = resolver.resolve(Query::all(Reach::Available, Use::Files));
    let served = resolution.skills.iter().filter(|resolved| is_servable(resolved));
    let skills = served.filter_map(|resolved| {
        manifest(&SkillCopy::new(&resolver, &resolution, resolved, &Memo::default()).ok()?).ok()
    });
    Ok(json!({"skills": skills.collect::<Vec<_>>()}))
}

pub fn get_skill(view: &View, uri: &str) -> Result<Value> {
    match split(uri)? {
        (name, path) if path == MANIFEST => {
            Ok(json!({"skill": manifest(&copy_of(&Resolver::new(&view.project)?, &name)?)?}))
        }
        _ => Err(Error::usage(format!("`{uri}` is not a skill's {MANIFEST}"))),
    }
}
