//! A player's `boot.cfg`: the lines that this server needs in it, and what a given one will make
//! the client do.

mod addressing;
mod reader;
mod server;

use std::path::Path;

pub use self::server::Server;
pub(super) use self::server::is_local;
pub use super::findings::{Findings, Level};

use self::reader::{BootCfg, Flaw, FlawedLine};

/// The key of findings about the file as a whole.
const FILE: &str = "boot.cfg";
/// How much of a line or a value a finding quotes, in characters.
const MAX_QUOTED: usize = 60;

pub(super) fn check_file(path: &Path, server: &Server, findings: &mut Findings) {
    match std::fs::read(path) {
        Ok(bytes) => check(&bytes, server, findings),
        Err(error) => {
            let path = path.display();
            let message = format!("cannot read {path}: {error}; it lies beside legouniverse.exe");
            findings.error("--boot-cfg", message);
        }
    }
}

/// The last finding that it adds says what the player will see.
pub fn check(bytes: &[u8], server: &Server, findings: &mut Findings) {
    let errors_before = findings.count(Level::Error);
    let file = BootCfg::read(bytes);
    for line in &file.flawed_lines {
        report_flaw(line, findings);
    }
    if file.is_ignored_by_client() {
        let message =
            "the client will ignore the whole file and look for everything on 127.0.0.1, port 80";
        findings.error(FILE, message);
        return;
    }
    if file.is_empty() {
        let message = "it has no entries; name the file that lies beside legouniverse.exe";
        findings.error(FILE, message);
        return;
    }

    addressing::check(&file, server, findings);

    if findings.count(Level::Error) > errors_before {
        let message =
            "this player will get no file from this server until the errors above are mended";
        findings.error(reader::USE_3D_SERVICES, message);
    } else {
        report_what_the_player_sees(&file, server, findings);
    }
}

fn report_flaw(line: &FlawedLine, findings: &mut Findings) {
    let number = line.number;
    let text = &line.excerpt;
    match line.flaw {
        Flaw::MissingComma => {
            let message = format!("line {number}, {text}, lacks its trailing comma; add it");
            findings.error(FILE, message);
        }
        Flaw::UnterminatedLastLine => {
            let message = format!(
                "line {number}, the last, has no trailing comma; add it, at the latest before you \
                 add a line"
            );
            findings.warning(FILE, message);
        }
        Flaw::MissingType => {
            let message = format!(
                "line {number}, {text}, lacks its type; write it as in UGCSERVERPORT=1:2008,"
            );
            findings.error(FILE, message);
        }
    }
}

/// For a client that does find this server.
fn report_what_the_player_sees(file: &BootCfg, server: &Server, findings: &mut Findings) {
    const KEY: &str = reader::USE_3D_SERVICES;
    if file.uses_3d_services() && server.makes_physics {
        let message = "this player's client downloads each model's mesh and physics file from this \
                       server; those physics files are untested in the game (docs/physics.md)";
        findings.warning(KEY, message);
    } else if file.uses_3d_services() {
        let message = "this player will see no models on properties: with 3D services the client \
                       needs physics files. Write UGCUSE3DSERVICES=7:0, or set make_physics=1";
        findings.error(KEY, message);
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
