//! The entries of a `boot.cfg` that concern a UGC server, and the types of their values.

pub const USE_3D_SERVICES: &str = "UGCUSE3DSERVICES";
pub const SERVER_IP: &str = "UGCSERVERIP";
pub const SERVER_PORT: &str = "UGCSERVERPORT";
pub const SERVER_DIR: &str = "UGCSERVERDIR";
pub const DATA_CENTER_ID: &str = "DATACENTERID";
const OURS: [&str; 5] = [
    USE_3D_SERVICES,
    SERVER_IP,
    SERVER_PORT,
    SERVER_DIR,
    DATA_CENTER_ID,
];

// The client falls back on these.
pub const PATCH_SERVER_IP: &str = "PATCHSERVERIP";
pub const PATCH_SERVER_PORT: &str = "PATCHSERVERPORT";
pub const PATCH_SERVER_DIR: &str = "PATCHSERVERDIR";

/// The other keys that players' files have.
const OTHERS: [&str; 19] = [
    PATCH_SERVER_IP,
    PATCH_SERVER_PORT,
    PATCH_SERVER_DIR,
    "SERVERNAME",
    "AUTHSERVERIP",
    "LOGGING",
    "CPCODE",
    "AKAMAIDLM",
    "PASSURL",
    "SIGNINURL",
    "SIGNUPURL",
    "REGISTERURL",
    "CRASHLOGURL",
    "LOCALE",
    "MANIFESTFILE",
    "TRACK_DSK_USAGE",
    "HD_SPACE_FREE",
    "HD_SPACE_USED",
    "USE_CATALOG",
];

pub const TEXT: u8 = 0;
const INTEGER: u8 = 1;
const UNSIGNED: u8 = 5;
const FLAG: u8 = 7;

pub fn is_ours(key: &str) -> bool {
    OURS.contains(&key)
}

pub fn known() -> impl Iterator<Item = &'static str> {
    OURS.into_iter().chain(OTHERS)
}

/// The types that the key may have, the usual one first. Empty for a key that we do not know.
pub fn types_of(key: &str) -> &'static [u8] {
    match key {
        USE_3D_SERVICES => &[FLAG],
        SERVER_IP | SERVER_DIR | PATCH_SERVER_IP | PATCH_SERVER_DIR => &[TEXT],
        SERVER_PORT | PATCH_SERVER_PORT => &[INTEGER],
        // The game's own files have the second.
        DATA_CENTER_ID => &[INTEGER, UNSIGNED],
        _ => &[],
    }
}

/// What the value must be, if it is not. The address has checks of its own.
pub fn unmet_demand(key: &str, value: &str) -> Option<&'static str> {
    match key {
        USE_3D_SERVICES if !matches!(value, "0" | "1") => Some("0 or 1"),
        DATA_CENTER_ID if value.parse::<u32>().is_err() => Some("a whole number"),
        _ => None,
    }
}
