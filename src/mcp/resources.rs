//! The Skills extension: each skill's files, as `sync` would write them, under `skill://NAME/FILE`.

use std::sync::Arc;

use base64::Engine;
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::state::View;
use crate::common::digest::Memo;
use crate::common::escape::URI_PATH;
use crate::common::{Error, IoContext, RelPath, Result, limits, name, words};
use crate::format::skill::{COMPATIBILITY_LENGTH, DESCRIPTION_LENGTH, MANIFEST, Skill, front_matter};
use crate::format::yaml::{self, Node, Reader};
use crate::resolve::{Query, Reach, Resolution, Resolved, Resolver};
use crate::source::git::Use;
use crate::sync::SkillCopy;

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
    served(resolver, &Resolution::default(), &resolver.one(name, Reach::Available)?).map(|(copy, _)| copy)
}

/// The skill's files, and the front matter of the SKILL.md among them.
fn served(
    resolver: &Resolver,
    resolution: &Resolution,
    resolved: &Arc<Resolved>,
) -> Result<(SkillCopy, Node)> {
    let mut copy = SkillCopy::new(resolver, resolution, resolved, &Memo::default())?;
    let text = crate::common::fs::to_source(
        MANIFEST.to_owned(),
        Ok(content(&copy, MANIFEST, limits::FOLDER_BYTES)?),
    );
    let text =
        text.map_err(|found| Error::caused_by(format!("cannot serve `{}`", copy.name), vec![found]))?;
    let (header, body) = front_matter::read(&mut Reader::new(&text));
    let strict = Node::map(
        header
            .root
            .entries()
            .iter()
            .filter_map(|entry| Some((&*entry.key, to_specification(&entry.key, &entry.value)?))),
    );
    if strict.to_json() != header.root.to_json() {
        copy.set_manifest(format!("---\n{}---\n{}", yaml::block(&strict), body.text()));
    }
    Ok((copy, strict))
}

/// Clients refuse a whole listing over one key that is not as the Agent Skills specification has it.
/// The nested `metadata` that this drops has already been rendered into the body.
fn to_specification(key: &str, value: &Node) -> Option<Node> {
    let text = |limit: usize| {
        let parts: Vec<&str> =
            value.text().into_iter().chain(value.items().iter().filter_map(Node::text)).collect();
        let text: String = parts.join(" ").chars().take(limit).collect();
        (!value.is_null() && !text.trim().is_empty()).then(|| Node::string(&text))
    };
    match key {
        "description" => text(DESCRIPTION_LENGTH),
        "compatibility" => text(COMPATIBILITY_LENGTH),
        "license" | "allowed-tools" => text(usize::MAX),
        "metadata" => Some(Node::map(
            value.entries().iter().filter_map(|entry| Some((&*entry.key, Node::string(entry.value.text()?)))),
        )),
        _ => Some(value.clone()),
    }
}

pub fn content(copy: &SkillCopy, path: &str, limit: usize) -> Result<Vec<u8>> {
    let file = RelPath::parse(path).ok().and_then(|path| copy.file(&path)).ok_or_else(|| {
        let files = words::list(copy.files.iter().map(|file| &file.entry.path), "and");
        Error::usage(format!("`{}` has no file `{path}`", copy.name)).hint(format!("it has {files}"))
    })?;
    file.read(limit).doing("read", path.as_ref())
}

fn manifest((copy, front_matter): (SkillCopy, Node)) -> Result<Value> {
    let describe = |file: &crate::sync::CopyFile| {
        let size = file.size().doing("read", (*file.entry.path).as_ref())?;
        Ok(json!({"uri": uri(&copy.name, &file.entry.path), "digest": file.entry.digest, "size": size}))
    };
    Ok(json!({
        "uri": uri(&copy.name, MANIFEST),
        "frontmatter": front_matter.to_json(),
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
    let servable = resolution.skills.iter().filter(|resolved| is_servable(resolved));
    let skills =
        servable.filter_map(|resolved| served(&resolver, &resolution, resolved).and_then(manifest).ok());
    Ok(json!({"skills": skills.collect::<Vec<_>>()}))
}

pub fn get_skill(view: &View, uri: &str) -> Result<Value> {
    match split(uri)? {
        (name, path) if path == MANIFEST => {
            let resolver = Resolver::new(&view.project)?;
            Ok(
                json!({"skill": manifest(served(&resolver, &Resolution::default(), &resolver.one(&name, Reach::Available)?)?)?}),
            )
        }
        _ => Err(Error::usage(format!("`{uri}` is not a skill's {MANIFEST}"))),
    }
}
