//! The Skills extension: each skill's files, as `sync` would write them, under `skill://NAME/FILE`.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{percent_decode_str, utf8_percent_encode};
use serde_json::{Value, json};

use super::state::ProjectView;
use crate::common::escape::URI_PATH;
use crate::common::{Error, IoContext, Result, limits};
use crate::format::SKILL_MD;
use crate::ops::{self, ServedSkill, SkillView};

fn uri(name: &str, path: &str) -> String {
    format!("skill://{}/{}", utf8_percent_encode(name, URI_PATH), utf8_percent_encode(path, URI_PATH))
}

fn split(uri: &str) -> Result<(String, String)> {
    let parts = uri.strip_prefix("skill://").and_then(|rest| rest.split_once('/'));
    let (name, path) =
        parts.ok_or_else(|| Error::usage(format!("`{uri}` is not of the form skill://NAME/FILE")))?;
    Ok([name, path].map(|part| percent_decode_str(part).decode_utf8_lossy().into_owned()).into())
}

fn manifest(ServedSkill { copy, front_matter }: ServedSkill) -> Result<Value> {
    let mut resources = vec![];
    for file in &copy.files {
        let (path, digest) = (&*file.entry.path, file.entry.digest);
        let size = file.size().doing("read", path.as_ref())?;
        resources.push(json!({"uri": uri(&copy.name, path), "digest": digest, "size": size}));
    }
    Ok(
        json!({"uri": uri(&copy.name, SKILL_MD), "frontmatter": front_matter.to_json(), "resources": resources}),
    )
}

pub fn list(view: &ProjectView) -> Result<Value> {
    let describe = |SkillView { name, description, .. }| json!({"uri": uri(&name, SKILL_MD), "name": name, "description": description, "mimeType": "text/markdown"});
    let skills = ops::list(&view.project, ops::Reach::Available)?.reliable()?.skills;
    Ok(json!({"resources": skills.into_iter().map(describe).collect::<Vec<_>>()}))
}

pub fn read(view: &ProjectView, uri: &str) -> Result<Value> {
    let (name, path) = split(uri)?;
    let bytes = ops::served_skill(&view.project, &name)?.copy.read(&path, limits::PROMPT)?;
    let content = match std::str::from_utf8(&bytes) {
        Ok(text) if path.ends_with(".md") => json!({"uri": uri, "mimeType": "text/markdown", "text": text}),
        Ok(text) => json!({"uri": uri, "mimeType": "text/plain", "text": text}),
        Err(_) => {
            json!({"uri": uri, "mimeType": "application/octet-stream", "blob": BASE64_STANDARD.encode(&bytes)})
        }
    };
    Ok(json!({"contents": [content]}))
}

pub fn list_skills(view: &ProjectView) -> Result<Value> {
    let skills = ops::served_skills(&view.project)?.into_iter().filter_map(|skill| manifest(skill).ok());
    Ok(json!({"skills": skills.collect::<Vec<_>>()}))
}

pub fn get_skill(view: &ProjectView, uri: &str) -> Result<Value> {
    let (name, path) = split(uri)?;
    if path != SKILL_MD {
        return Err(Error::usage(format!("`{uri}` is not a skill's {SKILL_MD}")));
    }
    Ok(json!({"skill": manifest(ops::served_skill(&view.project, &name)?)?}))
}
