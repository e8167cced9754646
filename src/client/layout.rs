//! Which of a client's folders the operator has named.

use std::path::{Path, PathBuf};

use super::finder::Finder;

/// Where an unpacked client's `res` can lie, in the order tried.
const LOOSE_RES_FOLDERS: [&str; 3] = ["res", ".", "client/res"];
/// Any of these marks a folder as `res`.
const SIGNS_OF_RES: [&str; 3] = ["cdclient.fdb", "CDServer.sqlite", "brickprimitives"];

pub struct Layout {
    pub res: PathBuf,
    /// The folder above `client` and `versions`, if the client looks packed.
    pub packed_root: Option<PathBuf>,
}

/// `location` may be a client's root, its `client` folder or its `res` folder.
pub fn recognise(location: &Path) -> Option<Layout> {
    // Not the client's own finder, which would take any new file around `res` for a change.
    let finder = Finder::default();
    let find = |name: &str| finder.find(location, name).ok().flatten();
    let exists = |name: &str| find(name).is_some();
    let packed = |res: &str, root: PathBuf| {
        Some(Layout {
            res: find(res)?,
            packed_root: Some(root),
        })
    };
    if exists("client/res") && exists("versions") {
        return packed("client/res", location.to_owned());
    }
    if exists("res/pack") {
        return packed("res", location.join(".."));
    }
    if exists("pack") {
        return packed(".", location.join("../.."));
    }
    for folder in LOOSE_RES_FOLDERS {
        if SIGNS_OF_RES
            .iter()
            .any(|sign| exists(&format!("{folder}/{sign}")))
        {
            return Some(Layout {
                res: find(folder)?,
                packed_root: None,
            });
        }
    }
    None
}
