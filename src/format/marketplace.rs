//! A marketplace's file, which lists plugins, and a plugin's own manifest. Other keys than these are ignored.

use std::collections::BTreeMap;

use serde::Deserialize;

/// Where a repository has its marketplace: Claude Code's, and Codex's.
pub const MARKETPLACES: [&str; 2] = [".claude-plugin/marketplace.json", ".agents/plugins/marketplace.json"];
/// The same for a plugin's manifest, from the plugin's root.
pub const MANIFESTS: [&str; 3] = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "plugin.json"];

#[derive(Debug, Default, Deserialize)]
pub struct Marketplace {
    pub plugins: Vec<Plugin>,
    #[serde(default)]
    metadata: Metadata,
    /// What plugins are called now. One without a name has been removed.
    #[serde(default)]
    pub renames: BTreeMap<String, Option<String>>,
}

#[derive(Debug, Default, Deserialize)]
struct Metadata {
    #[serde(rename = "pluginRoot")]
    plugin_root: Option<String>,
}

/// An entry of a marketplace, or a manifest. One that is malformed fails only when it is asked for.
#[derive(Debug, Default, Deserialize)]
#[serde(transparent)]
pub struct Plugin(serde_json::Value);

/// Where a plugin's files are.
#[derive(Debug, PartialEq)]
pub struct PluginSource<'a> {
    /// The repository as `navyk add` takes it, unless it is the marketplace's own.
    pub repo: Option<String>,
    pub path: String,
    pub reference: Option<&'a str>,
    pub commit: Option<&'a str>,
}

impl Plugin {
    pub fn name(&self) -> &str {
        self.0["name"].as_str().unwrap_or_default()
    }

    pub fn description(&self) -> &str {
        self.0["description"].as_str().unwrap_or_default()
    }

    /// Each is a skill or a folder of skills, from the plugin's root.
    pub fn skill_paths(&self) -> Vec<&str> {
        let skills = &self.0["skills"];
        let items = skills.as_array().map_or(std::slice::from_ref(skills), Vec::as_slice);
        items.iter().filter_map(serde_json::Value::as_str).collect()
    }
}

impl Marketplace {
    /// The error says why navyk cannot get `plugin`.
    pub fn source_of<'a>(&self, plugin: &'a Plugin) -> Result<PluginSource<'a>, String> {
        let source = &plugin.0["source"];
        if let Some(path) = source.as_str() {
            let root = self.metadata.plugin_root.as_deref().filter(|_| !path.starts_with('.'));
            let path = root.map_or(path.to_owned(), |root| format!("{root}/{path}"));
            return Ok(PluginSource { repo: None, path, reference: None, commit: None });
        }
        let text = |key: &str| source[key].as_str().ok_or_else(|| format!("its `source` has no `{key}`"));
        let repo = match text("source")? {
            "local" => None,
            "github" => Some(format!("github:{}", text("repo")?)),
            "url" | "git-subdir" if text("url")?.contains(':') => Some(text("url")?.to_owned()),
            "url" | "git-subdir" if text("url")?.starts_with("./") => {
                return Ok(PluginSource {
                    repo: None,
                    path: text("url")?.to_owned(),
                    reference: None,
                    commit: None,
                });
            }
            "url" | "git-subdir" => Some(format!("github:{}", text("url")?)),
            kind => {
                return Err(format!("its source is of the kind `{kind}`, and navyk imports only from git"));
            }
        };
        let path = text("path").unwrap_or(".").to_owned();
        Ok(PluginSource { repo, path, reference: text("ref").ok(), commit: text("sha").ok() })
    }
}
