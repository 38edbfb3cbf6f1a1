//! What a pin holds beyond the skill's own folder.

use serde::{Deserialize, Serialize};

use crate::common::{RelPath, Rule};
use crate::format::{Node, Reader};

/// Every path starts from the source's root. The lock has these, so that a pin means the same files to every
/// version of navyk, and a restore can ask for all of them at once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Outside {
    /// The files and folders that the copy carries, sorted. None lies in another.
    pub carried: Vec<RelPath>,
    /// Set if the skill's text has references to mend.
    pub mending: Option<Mending>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Mending {
    /// The root of the skill's plugin.
    #[serde(default, skip_serializing_if = "RelPath::is_root")]
    pub plugin: RelPath,
    /// Where the skill really lies, if its path goes through a symbolic link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub real: Option<RelPath>,
    /// The other skills whose files it names, sorted.
    pub skills: Vec<RelPath>,
}

impl Outside {
    /// Its keys in a pin.
    pub const KEYS: [&str; 2] = ["outside", "mend"];

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub fn skills(&self) -> &[RelPath] {
        self.mending.as_ref().map_or(&[], |mending| &mending.skills)
    }

    pub fn carries(&self, path: &RelPath) -> bool {
        path.ancestors().any(|above| self.carried.binary_search(&above).is_ok())
    }

    pub(super) fn read(reader: &mut Reader, pin: &Node) -> Self {
        let carried = read_paths(reader, pin.get("outside"));
        let mending = pin.get("mend").map(|node| {
            reader.fields(node, "`mend`", &["plugin", "real", "skills"]);
            let plugin = reader.required(node, "plugin", "`mend`");
            let plugin =
                plugin.and_then(|node| reader.parsed(node, "`plugin`", Rule::InvalidLock, RelPath::parse));
            let real = node.get("real").and_then(|node| read_path(reader, node));
            Mending {
                plugin: plugin.unwrap_or_default(),
                real,
                skills: read_paths(reader, node.get("skills")),
            }
        });
        Self { carried, mending }
    }

    pub(super) fn fields(&self) -> Vec<(&'static str, Node)> {
        let list = |key, paths: &[RelPath]| {
            (!paths.is_empty()).then(|| (key, Node::list(paths.iter().map(|path| Node::string(path)))))
        };
        let mut fields = Vec::from_iter(list("outside", &self.carried));
        if let Some(Mending { plugin, real, skills }) = &self.mending {
            let mut entries = vec![("plugin", Node::string(plugin))];
            entries.extend(real.as_ref().map(|real| ("real", Node::string(real))));
            entries.extend(list("skills", skills));
            fields.push(("mend", Node::map(entries)));
        }
        fields
    }
}

fn read_path(reader: &mut Reader, node: &Node) -> Option<RelPath> {
    reader.parsed(node, "a path", Rule::InvalidLock, |text| RelPath::try_from(text.to_owned()))
}

fn read_paths(reader: &mut Reader, node: Option<&Node>) -> Vec<RelPath> {
    let mut paths = vec![];
    for item in node.map(|node| reader.list(node, "a list of paths")).unwrap_or_default() {
        paths.extend(read_path(reader, item));
    }
    paths.sort();
    paths
}
