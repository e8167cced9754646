//! Whether the object store can be used, and which machines share it.

use super::Findings;
use crate::db::Db;
use crate::game_client::fingerprint_of_bricks;
use crate::settings::{Engine, Role, Settings};
use crate::status::{Machine, MachineReport, differences};
use crate::storage::StoredFiles;
use crate::store::{BlobStore, Pointers, StoreError};

const KEY: &str = "object_store_url";

/// `db` is `None` if it cannot be opened.
pub async fn check(settings: &Settings, db: Option<&Db>, findings: &mut Findings) {
    // The check of the settings reports a URL that does not parse.
    let mut remarks = settings.remarks.iter();
    if remarks.any(|remark| remark.key == KEY && remark.stops_the_start()) {
        return;
    }
    if let Err(error) = settings.check_role() {
        findings.error_naming_key(error.setting(), &error);
    }
    let store = match BlobStore::open(&settings.machines) {
        Ok(Some(store)) => store,
        Ok(None) => return mention_abandoned_store(db, findings).await,
        Err(error) => return report(&error, findings),
    };
    if settings.machines.role != Role::All && settings.shared.database_type == Engine::Sqlite {
        let message = "a SQLite file can be shared only by servers on one machine; for several, DLU \
                       must use MariaDB or MySQL";
        findings.warning("database_type", message);
    }
    let Some(db) = db else {
        return;
    };
    let pointers = match db.all_pointers().await {
        Ok(pointers) => pointers,
        Err(error) => return findings.error(KEY, format!("cannot read our tables: {error}")),
    };
    match probe(settings, &store, &pointers).await {
        Ok(()) if !pointers.identity.has_store() => {
            let message = "this database has no store yet, and the first machine that starts begins \
                           one at this URL; make sure that it is right, and mounted";
            findings.warning(KEY, message);
        }
        Ok(()) => {
            let count = pointers.after(None).count();
            findings.ok(KEY, format!("it can be used; items in it: {count}"));
        }
        Err(error) => report(&error, findings),
    }
    check_output_folder(settings, &pointers, findings);
    check_other_machines(settings, db, findings).await;
}

async fn probe(
    settings: &Settings,
    store: &BlobStore,
    pointers: &Pointers,
) -> Result<(), StoreError> {
    let identity = pointers.identity;
    if !identity.has_store() {
        return store.check_can_begin(identity.database).await;
    }
    store.check(identity).await?;
    if settings.machines.role.bakes() || settings.machines.serve_steps_in {
        store.check_writing(identity).await?;
    }
    Ok(())
}

fn report(error: &StoreError, findings: &mut Findings) {
    findings.error_naming_key(error.setting().unwrap_or(KEY), error);
}

async fn mention_abandoned_store(db: Option<&Db>, findings: &mut Findings) {
    if let Some(db) = db
        && let Ok(state) = db.store_state().await
        && state.identity().has_store()
    {
        let message = "it is empty, but this database has had an object store. If other machines \
                       still use that, set it here too, or they and this one make everything twice";
        findings.warning(KEY, message);
    }
}

fn check_output_folder(settings: &Settings, pointers: &Pointers, findings: &mut Findings) {
    let files = StoredFiles::at(settings.output_folder());
    let is_only_here = |folder: &_| pointers.change_of(*folder) == 0;
    let count = files.all_folders().filter(is_only_here).count();
    if count > 0 {
        let message = format!(
            "items that are here but not in the object store: {count}; run `UgcServer upload`"
        );
        findings.warning("ugc_output_dir", message);
    }
}

async fn check_other_machines(settings: &Settings, db: &Db, findings: &mut Findings) {
    const ROLE: &str = "role";
    let mut machines = Vec::new();
    if db.has_tables_for_store() {
        machines = db.machines().await.unwrap_or_default();
    }
    machines.retain(|machine| machine.is_alive());
    machines.sort_by_key(|machine| machine.report.name.clone());
    let names = machines.iter().map(|one| format!("{:?}", one.report.name));
    let names: Vec<String> = names.collect();
    if names.is_empty() {
        findings.ok(ROLE, "no server that uses the store is running");
    } else {
        let names = names.join(", ");
        findings.ok(ROLE, format!("the servers that use the store: {names}"));
    }
    let mut sentences = differences(&machines);
    if let Some(running) = machines.first().filter(|_| sentences.is_empty()) {
        sentences = differences(&[this_machine(settings), running.clone()]);
    }
    for sentence in sentences {
        findings.warning(ROLE, sentence);
    }
    let has_baker = machines.iter().any(|machine| machine.is_live_baker());
    if !has_baker && !settings.machines.role.bakes() && !settings.machines.serve_steps_in {
        let message = "no machine that bakes is running, so nothing is made; start one, or set \
                       serve_steps_in=1";
        findings.warning(ROLE, message);
    }
}

/// As it would report itself if it were started now.
fn this_machine(settings: &Settings) -> Machine {
    let report = MachineReport {
        name: "this one".into(),
        version: env!("CARGO_PKG_VERSION").into(),
        settings: settings.of_making(),
        client: fingerprint_of_bricks(&settings.client_folder()).unwrap_or_default(),
        ..MachineReport::default()
    };
    Machine {
        report,
        ..Machine::default()
    }
}
