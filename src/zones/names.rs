//! What a zone's files may be called. Each name that passes is a plain relative path on every system.

const MAX_NAME_BYTES: usize = 200;
const FORBIDDEN: [char; 8] = ['\\', ':', '*', '?', '"', '<', '>', '|'];

/// The error completes "the name ...".
pub fn check_name(name: &str) -> Result<(), &'static str> {
    if name.len() > MAX_NAME_BYTES {
        return Err("has more than 200 bytes");
    }
    if !name.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        return Err("has a character that is not printable ASCII");
    }
    if name.contains(FORBIDDEN) {
        return Err("has one of \\ : * ? \" < > |");
    }
    for part in name.split('/') {
        if part.is_empty() {
            return Err("has an empty part, or starts with a slash");
        }
        if part.starts_with(' ') || part.ends_with([' ', '.']) {
            return Err("has a part that starts with a space, or ends with a space or a dot");
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileKind {
    Index,
    Scene,
    Triggers,
    Terrain,
}

impl FileKind {
    /// By its extension, in any letter case.
    pub fn of(name: &str) -> Option<Self> {
        let (_, extension) = name.rsplit_once('.')?;
        match extension.to_ascii_lowercase().as_str() {
            "luz" => Some(Self::Index),
            "lvl" => Some(Self::Scene),
            "lutriggers" => Some(Self::Triggers),
            "raw" => Some(Self::Terrain),
            _ => None,
        }
    }
}

/// The path of a zone's `.luz`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ZonePath(String);

impl ZonePath {
    /// From a `zoneName` of the client's database. `None` unless that is a `.luz` in a folder.
    pub fn from_table(zone_name: &str) -> Option<Self> {
        let path = zone_name.trim().replace('\\', "/").to_ascii_lowercase();
        let is_index = FileKind::of(&path) == Some(FileKind::Index);
        (is_index && path.contains('/') && check_name(&path).is_ok()).then_some(Self(path))
    }

    /// For a zone whose place in the client is not known.
    pub fn without_folder(file_name: &str) -> Self {
        Self(file_name.to_ascii_lowercase())
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Without a slash at its end.
    pub fn folder(&self) -> &str {
        self.0.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn file_name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// The path of a file in the zone's folder.
    pub fn beside(&self, name: &str) -> String {
        let name = name.to_ascii_lowercase();
        match self.folder() {
            "" => name,
            folder => format!("{folder}/{name}"),
        }
    }

    /// Whether the path is in the zone's folder, or further down.
    pub fn encloses(&self, path: &str) -> bool {
        path.starts_with(&self.beside(""))
    }
}

/// The path of a scene's triggers.
pub(super) fn triggers_of(scene_path: &str) -> String {
    let stem = scene_path.strip_suffix(".lvl").unwrap_or(scene_path);
    format!("{stem}.lutriggers")
}
