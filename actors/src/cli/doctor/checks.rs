//! The doctor's checks of this machine.

use std::io::{ErrorKind, Read, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream, ToSocketAddrs};
use std::path::Path;
use std::time::Duration;

use ugc_core::formats::nif;

use super::{Findings, Level};
use crate::db::{Column, Db};
use crate::game_client::GameClient;
use crate::http;
use crate::item::{Kind, State};
use crate::settings::{Concern, Engine, OWN_FILE, SHARED_FILE, Settings};

/// Room for one large model and its staging copy.
const MIN_FREE_MIB: u64 = 200;

pub fn client(settings: &Settings, findings: &mut Findings) {
    const KEY: &str = "client_location";
    let client = match GameClient::open(settings) {
        Ok(client) => client,
        Err(reason) => return findings.add(Level::Error, KEY, reason),
    };
    let files = client.library.client();
    findings.add(
        Level::Ok,
        KEY,
        format!(
            "a {} client with brick geometry, in {}",
            if files.is_packed() { "packed" } else { "loose" },
            files.res().display()
        ),
    );
    if let Some(warning) = client.warning() {
        findings.add(
            Level::Warning,
            KEY,
            format!("{warning}; copy brickdb.zip from a complete client"),
        );
    }
    match files
        .read("brickprimitives/lod0/3001.g")
        .map(|found| found.map(|bytes| ugc_core::formats::geometry::read(&bytes)))
    {
        Err(error) => findings.add(Level::Error, KEY, error),
        Ok(Some(Err(error))) => findings.add(
            Level::Error,
            KEY,
            format!("the geometry of the 2x4 brick is damaged ({error}); copy brickprimitives from a complete client"),
        ),
        Ok(_) => {}
    }

    let catalog = match client.catalog() {
        Ok(catalog) => catalog,
        Err(reason) => return findings.add(Level::Warning, KEY, reason),
    };
    let has_mesh = |asset: &str| {
        files
            .read(asset)
            .is_ok_and(|found| found.is_some_and(|bytes| nif::read(&bytes, 0).is_ok()))
    };
    let assets: Vec<&str> = catalog
        .modules()
        .filter(|module| matches!(module.build_type, 3 | 6))
        .map(|module| module.render_asset.as_str())
        .collect();
    match assets.iter().filter(|asset| has_mesh(asset)).count() {
        0 => findings.add(Level::Warning, KEY, format!("none of the {} car and rocket modules has its mesh in the client, so they get no icons; use a complete client", assets.len())),
        found => findings.add(Level::Ok, KEY, format!("the client database lists {} car and rocket modules, and {found} have their mesh", assets.len())),
    }
}

/// Returns the settings with the dashboard's laid over them, and whether the worlds answer clients' checksum requests.
pub async fn server(mut settings: Settings, findings: &mut Findings) -> (Settings, bool) {
    let key = if settings.shared.database_type == Engine::Sqlite {
        "sqlite_database_path"
    } else {
        "mysql_host"
    };
    let mut worlds_answer = false;
    match Db::open(&settings).await {
        Err(error) => findings.add(Level::Error, error.setting(), error),
        Ok(db) => {
            settings = settings.with_dashboard_values(db.web_values().await.unwrap_or_default());
            worlds_answer = database(&settings, &db, key, findings).await;
            master(&settings, &db, findings).await;
            db.close().await;
        }
    }
    values(&settings, findings);
    output_folder(&settings, findings);
    ports(&settings, findings);
    (settings, worlds_answer)
}

fn values(settings: &Settings, findings: &mut Findings) {
    let folder = settings.sources.config_folder();
    let present: Vec<&str> = [OWN_FILE, SHARED_FILE]
        .into_iter()
        .filter(|name| folder.join(name).exists())
        .collect();
    let files = if present.is_empty() {
        "no ini file".into()
    } else {
        present.join(" and ")
    };
    findings.add(
        Level::Ok,
        "settings",
        format!(
            "{} are set; read {files} in {}",
            settings.given().count(),
            folder.display()
        ),
    );
    for remark in &settings.remarks {
        let level = match remark.concern {
            Concern::Value(_) => Level::Error,
            Concern::Doubt => Level::Warning,
            Concern::Notice => Level::Ok,
        };
        findings.add(level, &remark.key, remark);
    }
}

async fn database(settings: &Settings, db: &Db, key: &str, findings: &mut Findings) -> bool {
    let level = match (
        db.keeps_checksums(),
        db.has_column(Kind::Model, Column::ProcessAttempts),
    ) {
        (true, _) => "has DLU's later UGC tables",
        (false, true) => "has the UGC processing columns, but not DLU's later tables",
        (false, false) => "is stock; the server adds its columns when it starts",
    };
    match db.counts().await {
        Err(error) => findings.add(
            Level::Error,
            key,
            format!("the database cannot be read: {error}; check the user's rights"),
        ),
        Ok(counts) => {
            let models = counts.model.total();
            let builds = counts.modular.total();
            findings.add(
                Level::Ok,
                key,
                format!("models: {models}, cars and rockets: {builds}; the schema {level}"),
            );
            let failed: u64 = counts.in_state(State::Failed);
            if failed > 0 {
                findings.add(Level::Warning, key, format!("failed items, models without bricks among them: {failed}. The console says why; once the cause is mended, run `UgcServer remake --failed`"));
            }
        }
    }
    if let Some(missing) = db
        .missing_rights()
        .await
        .ok()
        .filter(|missing| !missing.is_empty())
    {
        findings.add(
            Level::Error,
            "mysql_username",
            format!(
                "this user lacks rights on the database; grant {}",
                missing.join(", ")
            ),
        );
    }
    let file = settings.path(&settings.shared.sqlite_database_path);
    if settings.shared.database_type == Engine::Sqlite
        && !(is_writable(&file) && file.parent().is_some_and(is_writable))
    {
        findings.add(
            Level::Error,
            key,
            format!(
                "this user may not write {} or its folder; run as the user that runs DLU",
                file.display()
            ),
        );
    }

    let worlds_answer = db.keeps_checksums()
        && settings
            .sources
            .find("ugc_manifest")
            .is_some_and(|found| found.value == "1");
    if !worlds_answer && !settings.make.model.make_physics {
        let remedy = if db.keeps_checksums() {
            "set ugc_manifest=1 in sharedconfig.ini"
        } else {
            "that takes a DLU with UGC support, or the trial in docs/physics.md"
        };
        findings.add(
            Level::Warning,
            "ugc_manifest",
            format!("the worlds do not tell clients of our files, so players will not see them in the game; {remedy}"),
        );
    }
    worlds_answer
}

async fn master(settings: &Settings, db: &Db, findings: &mut Findings) {
    const KEY: &str = "master_link";
    let Ok(Some(master)) = db.master().await else {
        return findings.add(Level::Warning, KEY, "the servers table has no row for the master, so there is no link and /admin refuses everyone; start DLU's master once");
    };
    let at = format!("{}:{}", master.host, master.port);
    if !settings.links_to_master() {
        findings.add(Level::Ok, KEY, format!("the server stands alone; with enable_ugc_server=1 in masterconfig.ini a master with UGC support launches it ({at})"));
    } else if (master.host.trim(), master.port)
        .to_socket_addrs()
        .is_ok_and(|mut addresses| addresses.any(|address| address.is_ipv4()))
    {
        findings.add(
            Level::Ok,
            KEY,
            format!("the server will link to the master at {at}"),
        );
    } else {
        findings.add(
            Level::Warning,
            KEY,
            format!(
                "the master's row names {at}, which has no IPv4 address here; correct master_ip in masterconfig.ini"
            ),
        );
    }
}

fn is_writable(path: &Path) -> bool {
    #[cfg(unix)]
    return rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok();
    #[cfg(not(unix))]
    return path
        .metadata()
        .is_ok_and(|found| found.is_dir() || !found.permissions().readonly());
}

fn output_folder(settings: &Settings, findings: &mut Findings) {
    const KEY: &str = "ugc_output_dir";
    let folder = settings.output_folder();
    let Some(existing) = folder
        .ancestors()
        .find(|path| path.exists())
        .filter(|path| path.is_dir() && is_writable(path))
    else {
        return findings.add(
            Level::Error,
            KEY,
            format!(
                "{} is not a folder that this user may write or create; name another",
                folder.display()
            ),
        );
    };
    let resolved = if cfg!(unix) {
        existing.canonicalize().unwrap_or_default()
    } else {
        existing.to_owned()
    };
    let disks = sysinfo::Disks::new_with_refreshed_list();
    let disk = disks
        .iter()
        .flat_map(|disks| disks.iter())
        .filter(|disk| resolved.starts_with(disk.mount_point()))
        .max_by_key(|disk| disk.mount_point().as_os_str().len());
    let (cap, place) = (settings.server.ugc_max_storage_mb, folder.display());
    match disk.map(|disk| disk.available_space() >> 20) {
        None => findings.add(Level::Ok, KEY, format!("{place} is writable")),
        Some(free) if free < MIN_FREE_MIB => findings.add(
            Level::Error,
            KEY,
            format!("only {free} MiB are free for {place}; make room, or name a folder on another disk"),
        ),
        Some(free) if free < cap => findings.add(
            Level::Warning,
            "ugc_max_storage_mb",
            format!("the cap is {cap} MiB, but only {free} MiB are free for {place}; lower it, or the disk may fill"),
        ),
        Some(free) => findings.add(Level::Ok, KEY, format!("{place} is writable, with {free} MiB free")),
    }
}

fn ports(settings: &Settings, findings: &mut Findings) {
    let address = SocketAddr::new(settings.server.listen_ip, settings.server.port);
    let mut is_running = false;
    match http::bind(address) {
        Ok(_) => findings.add(Level::Ok, "port", format!("{address} is free")),
        Err(error) if error.kind() == ErrorKind::AddrInUse => {
            is_running = answers_as_ugc_server(address);
            match is_running {
                true => findings.add(
                    Level::Warning,
                    "port",
                    format!("a UGC server is already running on {address}; stop it before starting another"),
                ),
                false => findings.add(
                    Level::Error,
                    "port",
                    format!("another program has {address}; stop it, or set another port"),
                ),
            }
        }
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            findings.add(Level::Error, "port", format!("this user may not listen on {address}; set a port above 1023"))
        }
        Err(error) => findings.add(
            Level::Error,
            "listen_ip",
            format!("cannot listen on {address}: {error}; set 0.0.0.0, or an address that this machine has"),
        ),
    }
    if address.ip().is_loopback() {
        findings.add(
            Level::Warning,
            "listen_ip",
            "only players on this machine can download; set 0.0.0.0 unless a proxy is in front",
        );
    }

    if settings
        .sources
        .find("external_ip")
        .is_some_and(|found| super::boot_cfg::is_local(&found.value))
    {
        findings.add(Level::Warning, "external_ip", "the boot.cfg lines work only on this machine; other players need its public address, here and in UGCSERVERIP");
    }

    const KEY: &str = "console_listen";
    match (settings.check_console(), settings.server.console_listen) {
        (Err(reason), _) => findings.add(Level::Error, "console_key", reason),
        (_, None) => findings.add(Level::Ok, KEY, "the console is off"),
        (_, Some(console)) if console.port() == address.port() && console.port() != 0 => {
            findings.add(Level::Error, KEY, format!("{console} is the public port; set another"))
        }
        (_, Some(console)) => match http::bind(console) {
            Err(error) if !is_running => findings.add(
                Level::Warning,
                KEY,
                format!("cannot listen on {console} ({error}), so there will be no console; set another port"),
            ),
            _ => findings.add(Level::Ok, KEY, format!("the console is at http://{console}/")),
        },
    }
}

/// Asks whatever has our own port, on this machine, for `/status`.
fn answers_as_ugc_server(mut address: SocketAddr) -> bool {
    const PATIENCE: Duration = Duration::from_secs(2);
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    let mut answer = Vec::new();
    // Whatever arrived before an error or the timeout is all there is to judge by.
    let _ = TcpStream::connect_timeout(&address, PATIENCE).and_then(|mut stream| {
        stream.set_read_timeout(Some(PATIENCE))?;
        stream
            .write_all(b"GET /status HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
        stream.take(1 << 20).read_to_end(&mut answer)
    });
    String::from_utf8_lossy(&answer).contains("\"storedBytes\"")
}
