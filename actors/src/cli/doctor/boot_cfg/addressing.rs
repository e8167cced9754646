//! Whether a `boot.cfg` leads the client to this server: its host, its port and its folder.

use ugc_core::formats::text::excerpt;

use super::keys::{SERVER_DIR, SERVER_IP, SERVER_PORT};
use super::reader::BootCfg;
use super::{Findings, Level, MAX_QUOTED, Server, is_local};
use crate::http::public::routes::{Route, Router};

const MAX_QUOTED_PORT: usize = 20;
// What a client asks for under its folder.
const SAMPLE_PATH_WITH_3D_SERVICES: &str = "UGCC1/3DOPTIMIZED/15.nif.gz";
const SAMPLE_PATH_WITHOUT_3D_SERVICES: &str = "BrickModels/UserMade/005/5.nif.sd0";

/// An entry that is wrong or missing, and the line to write in its place.
struct Mistake {
    level: Level,
    key: &'static str,
    problem: String,
    right_line: String,
}

pub fn check(file: &BootCfg, server: &Server, findings: &mut Findings) {
    for mistake in mistakes(file, server) {
        let message = format!("{}; write {}", mistake.problem, mistake.right_line);
        findings.add(mistake.level, mistake.key, message);
    }
}

/// Each key to change, with its right line.
pub fn corrections(file: &BootCfg, server: &Server) -> Vec<(&'static str, String)> {
    // `external_ip` is often left at localhost, and then the file may well know better.
    let has_better_host = match &server.host {
        Some(ours) => !is_local(ours) || file.host().is_none(),
        None => false,
    };
    let mut corrections = Vec::new();
    for mistake in mistakes(file, server) {
        if mistake.key != SERVER_IP || has_better_host {
            corrections.push((mistake.key, mistake.right_line));
        }
    }
    corrections
}

fn mistakes(file: &BootCfg, server: &Server) -> impl Iterator<Item = Mistake> {
    let mistakes = [
        check_host(file, server),
        check_port(file, server),
        check_folder(file, server),
    ];
    mistakes.into_iter().flatten()
}

fn check_host(file: &BootCfg, server: &Server) -> Option<Mistake> {
    let mistake = |level, problem| Mistake {
        level,
        key: SERVER_IP,
        problem,
        right_line: server.host_line(),
    };
    let Some(host) = file.host() else {
        let problem = "no address is given".to_owned();
        return Some(mistake(level_of_mistakes(file, server), problem));
    };
    let quoted = excerpt(host, MAX_QUOTED);
    // The angle bracket is that of our own placeholder, pasted as it was printed.
    if host.contains([':', '/', '<', ' ', '#', ';']) || host == "0.0.0.0" {
        let problem = format!(
            "{quoted} is nothing to connect to: give a name or an IPv4 address, without http://, a \
             port or a comment"
        );
        return Some(mistake(level_of_mistakes(file, server), problem));
    }
    if !server.may_be_at(host) {
        let problem = format!(
            "the client downloads from {quoted}, which may not be this machine, and a player who \
             cannot connect is logged out"
        );
        return Some(mistake(Level::Warning, problem));
    }
    None
}

fn check_port(file: &BootCfg, server: &Server) -> Option<Mistake> {
    if file.port().parse() == Ok(server.port) {
        return None;
    }
    let quoted = excerpt(file.port(), MAX_QUOTED_PORT);
    Some(Mistake {
        level: level_of_mistakes(file, server),
        key: SERVER_PORT,
        problem: format!(
            "the client connects to port {quoted}, and a player who cannot connect is logged out"
        ),
        right_line: server.port_line(),
    })
}

fn check_folder(file: &BootCfg, server: &Server) -> Option<Mistake> {
    let folder = file.folder();
    let sample = if file.uses_3d_services() {
        SAMPLE_PATH_WITH_3D_SERVICES
    } else {
        SAMPLE_PATH_WITHOUT_3D_SERVICES
    };
    if is_download(server, &format!("/{folder}/{sample}")) {
        return None;
    }
    let quoted = excerpt(&folder, MAX_QUOTED);
    Some(Mistake {
        level: level_of_mistakes(file, server),
        key: SERVER_DIR,
        problem: format!("the client asks under {quoted}, where this server has nothing"),
        right_line: server.folder_line(),
    })
}

fn is_download(server: &Server, path: &str) -> bool {
    let routed = Router::new(&server.client_path).route("GET", path);
    matches!(routed.route, Route::Download(_))
}

/// A client that is never told of a file never connects, so a wrong address does it no harm yet,
/// unless the file shows by its port that it is meant for a UGC server.
fn level_of_mistakes(file: &BootCfg, server: &Server) -> Level {
    let will_connect = file.uses_3d_services() || server.worlds_answer;
    if will_connect || file.value(SERVER_PORT).is_some() {
        Level::Error
    } else {
        Level::Warning
    }
}
