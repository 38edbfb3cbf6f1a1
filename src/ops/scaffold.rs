//! `init` and `new`: starting points, which never replace a file.

use crate::config::AI_YAML;
use crate::error::{Error, Result};
use crate::name::{self, RelPath};
use crate::project::Project;
use crate::skill::MANIFEST;
use crate::skill::discover::{self, SKILLS_FOLDER};
use crate::{fs, yaml};

const AI_TEMPLATE: &str = "\
# This repository's skills and their settings. `navyk add` and `navyk set` edit this file.
#
# An entry looks like this:
#
#   - source: {name: review}
#     settings:
#       instructions: Check that every change has a test.
#       inputs: {focus: security}
skills:
";

const TRIGGERS: &str = "  navyk:
    priority: 50
    triggers:
      - pattern: \"a phrase that calls for it|another phrase\"
        confidence: 0.8
";

/// Creates ai.yaml unless it is there. Returns the files that were written.
pub fn init(project: &Project) -> Result<Vec<RelPath>> {
    let (project, _guard) = project.begin_writing()?;
    let path = RelPath::parse(AI_YAML).unwrap_or_default();
    let place = project.disk.root.resolve(&path)?;
    if place.exists() {
        return Ok(vec![]);
    }
    project.refuse_if_locked("ai.yaml")?;
    fs::write_atomic(&place, AI_TEMPLATE.as_bytes()).map(|()| vec![path])
}

/// Creates a local skill, with an example of `triggers` if asked. Returns its file.
pub fn new_skill(project: &Project, name: &str, triggers: bool) -> Result<RelPath> {
    let name = &*name::for_new_skill(name)?;
    let (project, _guard) = project.begin_writing()?;
    let folder = RelPath::parse(SKILLS_FOLDER).unwrap_or_default();
    let spots = discover::discover(&*project.disk, &folder).spots;
    if let Some(spot) = spots.iter().find(|spot| name::fold(&spot.name) == name::fold(name)) {
        return Err(
            Error::content(format!("{} already exists", spot.file())).hint("edit it, or choose another name")
        );
    }
    let path = folder.child(name).and_then(|folder| folder.child(MANIFEST)).map_err(Error::usage)?;
    let text = format!(
        "---
name: {}
description: Says what this skill does. Use when the situation that it is for comes up.
metadata:
  inputs:
    target:
      type: string
      description: The file or folder to work on
{}---
Work on {{{{ target }}}}, or on the whole repository if that is empty.

1. Replace these steps with what the agent should do.
2. Say what it should check.
3. Say what it should report.
",
        yaml::scalar(name),
        if triggers { TRIGGERS } else { "" },
    );
    fs::write_atomic(&project.disk.root.resolve(&path)?, text.as_bytes()).map(|()| path)
}
