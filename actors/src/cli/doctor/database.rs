//! Whether the game database can be used, and what it says about DLU's worlds and master.

use std::net::ToSocketAddrs;

use super::output_folder::is_writable;
use super::{Findings, machines};
use crate::db::{Column, Db, Master};
use crate::item::{Kind, State};
use crate::settings::{Engine, Settings};

/// What the later checks need to know, and only the database can tell.
pub struct Installation {
    /// With the dashboard's values laid over them.
    pub settings: Settings,
    /// Whether the worlds tell clients without 3D services of our files.
    pub worlds_answer: bool,
}

pub async fn check(settings: Settings, findings: &mut Findings) -> Installation {
    let db = match Db::open(&settings).await {
        Ok(db) => db,
        Err(error) => {
            if error.names_its_setting() {
                findings.error_naming_key(error.setting(), error);
            } else {
                findings.error(error.setting(), error);
            }
            machines::check(&settings, None, findings).await;
            return Installation {
                settings,
                worlds_answer: false,
            };
        }
    };
    let dashboard_values = db.web_values().await.unwrap_or_default();
    let settings = settings.with_dashboard_values(dashboard_values);
    check_rows(&settings, &db, findings).await;
    check_optional_tables(&db, findings);
    match settings.shared.database_type {
        Engine::Sqlite => check_file_rights(&settings, findings),
        Engine::MySql => check_user_rights(&db, findings).await,
    }
    let worlds_answer = worlds_answer(&settings, &db);
    if !worlds_answer && !settings.make.model.make_physics {
        warn_of_unseen_files(&db, findings);
    }
    if settings.machines.role.serves() {
        check_master(&settings, &db, findings).await;
    }
    machines::check(&settings, Some(&db), findings).await;
    db.close().await;
    Installation {
        settings,
        worlds_answer,
    }
}

async fn check_rows(settings: &Settings, db: &Db, findings: &mut Findings) {
    let key = match settings.shared.database_type {
        Engine::Sqlite => "sqlite_database_path",
        Engine::MySql => "mysql_host",
    };
    let counts = match db.counts().await {
        Ok(counts) => counts,
        Err(error) => {
            let message = format!("the database cannot be read: {error}; check the user's rights");
            findings.error(key, message);
            return;
        }
    };
    let message = format!(
        "models: {}, cars and rockets: {}; the schema {}",
        counts.model.total(),
        counts.modular.total(),
        describe_schema(db)
    );
    findings.ok(key, message);

    let failed = counts.in_state(State::Failed);
    if failed > 0 {
        let message = format!(
            "failed items, models without bricks among them: {failed}. The console says why; once \
             the cause is mended, run `UgcServer remake --failed`"
        );
        findings.warning(key, message);
    }
}

fn check_optional_tables(db: &Db, findings: &mut Findings) {
    for table in db.misshapen_tables() {
        let message = format!(
            "this table lacks the columns {}, so the server works without it; let DLU's master \
             run its migrations, or give the columns DLU's names",
            table.missing_columns.join(", ")
        );
        findings.error(table.name, message);
    }
    for fault in db.optional_faults() {
        findings.warning("database_type", fault);
    }
}

fn describe_schema(db: &Db) -> &'static str {
    if db.keeps_checksums() {
        "has DLU's later UGC tables"
    } else if db.has_column(Kind::Model, Column::ProcessAttempts) {
        "has the UGC processing columns, but not DLU's later tables"
    } else {
        "is stock; the server adds its columns when it starts"
    }
}

fn check_file_rights(settings: &Settings, findings: &mut Findings) {
    let file = settings.path(&settings.shared.sqlite_database_path);
    // SQLite creates its journal beside the file.
    let is_folder_writable = file.parent().is_some_and(is_writable);
    if !is_writable(&file) || !is_folder_writable {
        let message = format!(
            "this user may not write {} or its folder; run as the user that runs DLU",
            file.display()
        );
        findings.error("sqlite_database_path", message);
    }
}

async fn check_user_rights(db: &Db, findings: &mut Findings) {
    // Grants that cannot be listed are no sign that any is missing.
    let missing = db.missing_rights().await.unwrap_or_default();
    if !missing.is_empty() {
        let rights = missing.join(", ");
        let message = format!("this user lacks rights on the database; grant {rights}");
        findings.error("mysql_username", message);
    }
}

fn worlds_answer(settings: &Settings, db: &Db) -> bool {
    let manifest = settings.sources.find("ugc_manifest");
    db.keeps_checksums() && manifest.is_some_and(|found| found.value == "1")
}

fn warn_of_unseen_files(db: &Db, findings: &mut Findings) {
    let remedy = if db.keeps_checksums() {
        "set ugc_manifest=1 in sharedconfig.ini"
    } else {
        "that takes a DLU with UGC support, or the trial in docs/physics.md"
    };
    let message = format!(
        "the worlds do not tell clients of our files, so players will not see them in the game; \
         {remedy}"
    );
    findings.warning("ugc_manifest", message);
}

async fn check_master(settings: &Settings, db: &Db, findings: &mut Findings) {
    const KEY: &str = "master_link";
    let Ok(Some(master)) = db.master().await else {
        let message = "the servers table has no row for the master, so there is no link and \
                       /admin refuses everyone; start DLU's master once";
        findings.warning(KEY, message);
        return;
    };
    let address = format!("{}:{}", master.host, master.port);
    if !settings.links_to_master() {
        let message = format!(
            "the server stands alone; with enable_ugc_server=1 in masterconfig.ini a master with \
             UGC support launches it ({address})"
        );
        findings.ok(KEY, message);
    } else if has_ipv4_address(&master) {
        let message = format!("the server will link to the master at {address}");
        findings.ok(KEY, message);
    } else {
        let message = format!(
            "the master's row names {address}, which has no IPv4 address here; correct master_ip \
             in masterconfig.ini"
        );
        findings.warning(KEY, message);
    }
}

/// RakNet has no IPv6.
fn has_ipv4_address(master: &Master) -> bool {
    let Ok(mut addresses) = (master.host.trim(), master.port).to_socket_addrs() else {
        return false;
    };
    addresses.any(|address| address.is_ipv4())
}
