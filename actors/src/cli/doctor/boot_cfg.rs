//! A player's `boot.cfg`: the lines that this server needs in it, and what a given one will make the client do.

use std::collections::HashMap;
use std::net::IpAddr;

use ugc_core::formats::text::{self, excerpt};

pub use super::{Findings, Level};
use crate::http::public::routes::{Route, Router};
use crate::settings::Settings;

const PLACEHOLDER: &str = "<this machine's address>";

pub struct Server {
    pub host: String,
    pub port: u16,
    pub client_path: String,
    pub makes_physics: bool,
    /// Whether the worlds tell clients without 3D services of our files.
    pub worlds_answer: bool,
}

impl Server {
    pub(super) fn of(settings: &Settings, worlds_answer: bool) -> Self {
        let listen_ip = settings.server.listen_ip;
        // DLU's other servers give players this address.
        let external = settings
            .sources
            .find("external_ip")
            .map(|found| found.value)
            .filter(|address| !address.is_empty());
        Self {
            host: external
                .or_else(|| (!listen_ip.is_unspecified()).then(|| listen_ip.to_string()))
                .unwrap_or(PLACEHOLDER.into()),
            port: settings.server.port,
            client_path: format!("/{}", settings.server.client_path.trim_matches('/')),
            makes_physics: settings.make.model.make_physics,
            worlds_answer,
        }
    }

    pub fn lines(&self) -> Vec<String> {
        let with_3d_services = self.makes_physics && !self.worlds_answer;
        let mut lines = vec![
            format!("UGCUSE3DSERVICES=7:{},", u8::from(with_3d_services)),
            format!("UGCSERVERIP=0:{},", self.host),
            format!("UGCSERVERPORT=1:{},", self.port),
            format!("UGCSERVERDIR=0:{},", self.client_path),
        ];
        lines.extend(with_3d_services.then(|| "DATACENTERID=1:150,".into()));
        lines
    }
}

pub(super) fn is_local(host: &str) -> bool {
    host.eq_ignore_ascii_case("localhost")
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback())
}

pub fn check(bytes: &[u8], server: &Server, findings: &mut Findings) {
    const FILE: &str = "boot.cfg";
    let errors_before = findings.count(Level::Error);
    let text = text::decode(bytes).replace("\r\n", "\n");
    let (mut values, mut is_dropped) = (HashMap::new(), false);
    for (number, line) in (1..)
        .zip(text.split(['\n', '\r']).map(str::trim))
        .filter(|(_, line)| !line.is_empty() && !line.starts_with('#'))
        .take(1000)
    {
        let is_ours = line.rsplit(',').next().is_some_and(|entry| {
            ["UGC", "DATACENTERID"]
                .iter()
                .any(|start| entry.trim().to_ascii_uppercase().starts_with(start))
        });
        if !line.ends_with(',') && !is_ours && number == text.trim_end().lines().count() {
            // Launchers write their last entry so, and their files work.
            findings.add(
                Level::Warning,
                FILE,
                format!("line {number}, the last, has no trailing comma; add it, at the latest before you add a line"),
            );
        } else if !line.ends_with(',') {
            findings.add(
                Level::Error,
                FILE,
                format!(
                    "line {number}, {}, lacks its trailing comma; add it",
                    excerpt(line, 60)
                ),
            );
            is_dropped = true;
        }
        // Entries are separated by their commas, so several may share a line.
        for (key, typed) in line.split(',').filter_map(|entry| entry.split_once('=')) {
            let key = key.trim().to_ascii_uppercase();
            match typed
                .split_once(':')
                .filter(|(kind, _)| kind.trim().parse::<u8>().is_ok())
            {
                Some((_, value)) => drop(values.insert(key, value.trim().to_owned())),
                None => findings.add(
                    Level::Error,
                    FILE,
                    format!(
                        "line {number}, {}, lacks its type; write it as in UGCSERVERPORT=1:2008,",
                        excerpt(line, 60)
                    ),
                ),
            }
        }
    }
    if values.is_empty() && !is_dropped {
        return findings.add(
            Level::Error,
            FILE,
            "it has no entries; name the file that lies beside legouniverse.exe",
        );
    }
    if is_dropped {
        return findings.add(
            Level::Error,
            FILE,
            "the client will ignore the whole file and look for everything on 127.0.0.1, port 80",
        );
    }

    let value = |keys: [&str; 2]| {
        keys.into_iter()
            .find_map(|key| values.get(key))
            .map(String::as_str)
    };
    let with_3d_services = values
        .get("UGCUSE3DSERVICES")
        .is_some_and(|value| value != "0");
    // A client that is never told of a file never connects, so a wrong address does it no harm yet.
    let level = if with_3d_services || server.worlds_answer || values.contains_key("UGCSERVERPORT")
    {
        Level::Error
    } else {
        Level::Warning
    };
    let mut mend = |level, key: &str, problem: String| {
        let line = server
            .lines()
            .into_iter()
            .find(|line| line.starts_with(key))
            .unwrap_or_default();
        findings.add(level, key, format!("{problem}; write {line}"));
    };

    match value(["UGCSERVERIP", "PATCHSERVERIP"]).filter(|host| !host.is_empty()) {
        None => mend(level, "UGCSERVERIP", "no address is given".into()),
        Some(host) if host.contains([':', '/', '<']) || host == "0.0.0.0" => {
            mend(
                level,
                "UGCSERVERIP",
                format!(
                    "{} is nothing to connect to: give a name or an IPv4 address, without http:// or a port",
                    excerpt(host, 60)
                ),
            );
        }
        Some(host)
            if server.host == PLACEHOLDER
                || host.eq_ignore_ascii_case(&server.host)
                || is_local(host) && is_local(&server.host) => {}
        Some(host) => mend(
            Level::Warning,
            "UGCSERVERIP",
            format!(
                "the client downloads from {}, which may not be this machine, and a player who cannot connect is logged out",
                excerpt(host, 60)
            ),
        ),
    }
    let port = value(["UGCSERVERPORT", "PATCHSERVERPORT"]).unwrap_or("80");
    if port.parse() != Ok(server.port) {
        mend(
            level,
            "UGCSERVERPORT",
            format!(
                "the client connects to port {}, and a player who cannot connect is logged out",
                excerpt(port, 20)
            ),
        );
    }
    let folder = values.get("UGCSERVERDIR").cloned().unwrap_or_else(|| {
        format!(
            "{}/UserBrickModels",
            values
                .get("PATCHSERVERDIR")
                .map_or("lwoclient", String::as_str)
        )
    });
    let sample = if with_3d_services {
        "UGCC1/3DOPTIMIZED/15.nif.gz"
    } else {
        "BrickModels/UserMade/005/5.nif.sd0"
    };
    if !matches!(
        Router::new(&server.client_path)
            .route("GET", &format!("/{folder}/{sample}"))
            .0,
        Route::Download { .. }
    ) {
        mend(
            level,
            "UGCSERVERDIR",
            format!(
                "the client asks under {}, where this server has nothing",
                excerpt(&folder, 60)
            ),
        );
    }

    let (level, outcome) = match (with_3d_services, server.makes_physics, server.worlds_answer) {
        _ if findings.count(Level::Error) > errors_before => (
            Level::Error,
            "this player will get no file from this server until the errors above are mended",
        ),
        (true, false, _) => (
            Level::Error,
            "this player will see no models on properties: with 3D services the client needs physics files. Write UGCUSE3DSERVICES=7:0, or set make_physics=1",
        ),
        (true, true, _) => (
            Level::Warning,
            "this player's client downloads each model's mesh and physics file from this server; those physics files are untested in the game (docs/physics.md)",
        ),
        (false, _, true) => (
            Level::Ok,
            "this player gets this server's icons, and its meshes if ugc_manifest_models=1",
        ),
        (false, _, false) => (
            Level::Warning,
            "this player sees models as the client builds them and default icons, as without a UGC server: the worlds do not tell clients of our files",
        ),
    };
    findings.add(level, "UGCUSE3DSERVICES", outcome);
}
