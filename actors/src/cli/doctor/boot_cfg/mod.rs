//! A player's `boot.cfg`: the lines that this server needs in it, and what a given one will make
//! the client do.

mod addressing;
mod correction;
mod keys;
mod line;
mod reader;
mod server;
mod syntax;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

pub use self::server::Server;
pub(super) use self::server::is_local;
pub use super::findings::{Findings, Level};

use self::correction::Correction;
use self::reader::{BootCfg, MAX_BYTES};

/// The key of findings about the file as a whole.
const FILE: &str = "boot.cfg";
const FIX_OPTION: &str = "--fix";
/// How much of a line or a value a finding quotes, in characters.
const MAX_QUOTED: usize = 60;

/// With `fix`, it is the corrected copy that is checked, if there was anything to correct.
pub(super) fn check_file(path: &Path, fix: bool, server: &Server, findings: &mut Findings) {
    let mut bytes = match read_file(path) {
        Ok(bytes) => bytes,
        Err(error) => {
            let path = path.display();
            let message = format!("cannot read {path}: {error}; it lies beside legouniverse.exe");
            findings.error("--boot-cfg", message);
            return;
        }
    };
    if fix && let Some(copy) = write_copy(path, &bytes, server, findings) {
        bytes = copy.into_bytes();
    }
    check(&bytes, server, findings);
}

/// Enough of it to tell that it is too large.
fn read_file(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(MAX_BYTES as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The corrected text, and each change in words. `None` if this is no `boot.cfg`.
pub fn corrected(bytes: &[u8], server: &Server) -> Option<Correction> {
    if bytes.len() > MAX_BYTES {
        return None;
    }
    let file = BootCfg::read(bytes);
    (!file.is_empty()).then(|| correction::correct(&file, server))
}

/// Returns the copy's text, if it has written one.
fn write_copy(
    path: &Path,
    bytes: &[u8],
    server: &Server,
    findings: &mut Findings,
) -> Option<String> {
    let Correction { text, changes } = corrected(bytes, server)?;
    if changes.is_empty() {
        findings.ok(
            FIX_OPTION,
            "there is nothing that it can correct, so it has written no copy",
        );
        return None;
    }
    if text.contains(char::REPLACEMENT_CHARACTER) {
        let message = "the file has a byte that is not UTF-8, which a copy would lose; save it as \
                       UTF-8, or correct it by hand";
        findings.error(FIX_OPTION, message);
        return None;
    }
    let copy = path.with_extension("fixed.cfg");
    let name = copy.display();
    if fs::read(&copy).is_ok_and(|present| present != text.as_bytes()) {
        findings.error(
            FIX_OPTION,
            format!("{name} exists and differs; delete or rename it"),
        );
        return None;
    }
    if let Err(error) = fs::write(&copy, &text) {
        findings.error(FIX_OPTION, format!("cannot write {name}: {error}"));
        return None;
    }
    for change in changes {
        findings.ok(FIX_OPTION, change);
    }
    let message = format!(
        "wrote {name}, which the player saves as boot.cfg. What follows is about that copy"
    );
    findings.ok(FIX_OPTION, message);
    Some(text)
}

/// The last finding that it adds says what the player will see.
pub fn check(bytes: &[u8], server: &Server, findings: &mut Findings) {
    const WRONG_FILE: &str = "name the file that lies beside legouniverse.exe";
    if bytes.len() > MAX_BYTES {
        findings.error(
            FILE,
            format!("it is over {} KiB; {WRONG_FILE}", MAX_BYTES >> 10),
        );
        return;
    }
    let file = BootCfg::read(bytes);
    if file.is_empty() {
        findings.error(FILE, format!("it has no entries; {WRONG_FILE}"));
        return;
    }

    let errors_before = findings.count(Level::Error);
    syntax::check(&file, findings);
    addressing::check(&file, server, findings);
    let has_errors = findings.count(Level::Error) > errors_before;
    let sees_no_models = file.sees_no_models_of(server);
    if sees_no_models {
        let message = "this player will see no models on properties: with 3D services the client \
                       needs physics files. Write UGCUSE3DSERVICES=7:0, or set make_physics=1";
        findings.error(keys::USE_3D_SERVICES, message);
    }

    if file.is_ignored_by_client() {
        let message =
            "the client will ignore the whole file and look for everything on 127.0.0.1, port 80";
        findings.error(FILE, message);
    } else if has_errors {
        let message = "this player may get no file from this server until the errors above are \
                       mended; --fix writes a corrected copy";
        findings.error(FILE, message);
    } else if !sees_no_models {
        report_what_the_player_sees(&file, server, findings);
    }
}

/// For a client that finds this server, and all that it needs there.
fn report_what_the_player_sees(file: &BootCfg, server: &Server, findings: &mut Findings) {
    const KEY: &str = keys::USE_3D_SERVICES;
    if file.uses_3d_services() {
        let message = "this player's client downloads each model's mesh and physics file from this \
                       server; those physics files are untested in the game (docs/physics.md)";
        findings.warning(KEY, message);
    } else if server.worlds_answer {
        let message =
            "this player gets this server's icons, and its meshes if ugc_manifest_models=1";
        findings.ok(KEY, message);
    } else {
        let message = "this player sees models as the client builds them and default icons, as \
                       without a UGC server: the worlds do not tell clients of our files";
        findings.warning(KEY, message);
    }
}
