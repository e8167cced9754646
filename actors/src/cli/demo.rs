//! `demo`: the real server on a generated client and database, on loopback.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use clap::Args;
use sea_orm::{ConnectionTrait, DbBackend, DbErr, Statement, Value};
use ugc_core::bricks::builtin::{self, models};
use ugc_core::formats::{lxfml, sd0};

use super::make::{open_client, read_model};
use super::{Overrides, convert, runtime, say};
use crate::app::{self, Running};
use crate::db::{self, RowFilter};
use crate::item::{Item, Kind, State};
use crate::settings::{Override, Sources};
use crate::shared::Stop;

/// DLU's ids have this bit set.
const FIRST_ID: i64 = (1 << 60) + 1;
const DATABASE: &str = "demo.sqlite";
const OWNER: &str = "Demo";

#[derive(Args)]
pub struct Arguments {
    /// Model files, or folders of them, in place of the generated ones; they need --client
    #[arg(requires = "client", value_name = "FILE_OR_FOLDER")]
    models: Vec<PathBuf>,
    /// Exit when everything is made, instead of serving until Ctrl-C
    #[arg(long)]
    once: bool,
    /// Work in this new or empty folder and keep it, instead of a temporary one
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    overrides: Overrides,
}

/// A row to insert: its name for people, and its `lxfml` or `ldf_config`.
struct Exhibit {
    item: Item,
    name: String,
    source: Vec<u8>,
}

pub fn run(arguments: Arguments) -> Result<(), String> {
    if arguments.overrides.client.is_some() && arguments.models.is_empty() {
        return Err("the generated models are made of the demo's own bricks, which a real client lacks; name some model files too".into());
    }
    let temporary = tempfile::Builder::new()
        .prefix("ugc-demo-")
        .tempdir()
        .map_err(|error| format!("cannot make a temporary folder: {error}"))?;
    let home = std::path::absolute(arguments.keep.as_deref().unwrap_or(temporary.path()))
        .map_err(|error| error.to_string())?;
    if std::fs::read_dir(&home).is_ok_and(|mut entries| entries.next().is_some()) {
        return Err(format!(
            "--keep: {} is not empty; name a new folder",
            home.display()
        ));
    }
    let unwritable =
        |error: &dyn std::fmt::Display| format!("cannot write in {}: {error}", home.display());
    std::fs::create_dir_all(&home).map_err(|error| unwritable(&error))?;
    if arguments.overrides.client.is_none() {
        builtin::write_files(&home.join("res"), &builtin::client_files())
            .map_err(|error| unwritable(&error))?;
    }

    let workers = (crate::platform::machine::cores().ceil() as usize)
        .min(8)
        .to_string();
    let fixed = [
        ("database_type", "sqlite"),
        ("sqlite_database_path", DATABASE),
        ("listen_ip", "127.0.0.1"),
        ("port", "0"),
        ("console_listen", "127.0.0.1:0"),
        ("master_link", "off"),
        ("log_to_console", "0"),
        ("worker_threads", &workers),
    ];
    let overrides = fixed
        .into_iter()
        .map(|(key, value)| Override::new(key, value))
        .collect();
    let settings = arguments.overrides.apply(Sources {
        home: home.clone(),
        overrides,
        ..Sources::default()
    })?;
    open_client(&settings)?;
    let exhibits = exhibits(&arguments.models, &settings.make.limits)?;
    runtime()?
        .block_on(create_database(&home.join(DATABASE), &exhibits))
        .map_err(|error| unwritable(&error))?;

    let (failures, once) = (Arc::new(AtomicUsize::new(0)), arguments.once);
    let counted = failures.clone();
    app::run(settings, move |running| {
        drop(actix::spawn(narrate(running, exhibits, once, counted)))
    })?;
    say(match arguments.keep {
        Some(folder) => format!("The files are in {}", folder.join("ugc").display()),
        None => "The demo's files are removed; --keep <folder> keeps them.".into(),
    });
    match failures.load(Relaxed) {
        failed if failed > 0 && once => Err(format!("{failed} items failed")),
        _ => Ok(()),
    }
}

fn exhibits(
    files: &[PathBuf],
    limits: &ugc_core::settings::InputLimits,
) -> Result<Vec<Exhibit>, String> {
    let mut sources = Vec::new();
    for file in convert::find_models(files) {
        let source =
            read_model(&file, limits).map_err(|reason| format!("{}: {reason}", file.display()))?;
        sources.push((
            Kind::Model,
            file.file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            source,
        ));
    }
    if files.is_empty() {
        let generated = [
            ("house", models::house()),
            ("tree", models::tree()),
            ("truck", models::truck()),
            ("finishes", models::finishes()),
        ];
        sources.extend(generated.map(|(name, model)| {
            (
                Kind::Model,
                name.into(),
                sd0::write(lxfml::write(&model).as_bytes()),
            )
        }));
        sources.extend(
            [("car", builtin::CARS[0]), ("rocket", builtin::ROCKETS[0])]
                .map(|(name, modules)| (Kind::Modular, name.into(), modules.into())),
        );
    }
    if sources.is_empty() {
        return Err("found no .lxfml, .lxf or .sd0 file in the folders given".into());
    }
    Ok((FIRST_ID..)
        .zip(sources)
        .map(|(id, (kind, name, source))| Exhibit {
            item: kind.item(id),
            name,
            source,
        })
        .collect())
}

async fn create_database(path: &Path, exhibits: &[Exhibit]) -> Result<(), DbErr> {
    let database = db::open_sqlite(path, 1, |options| {
        options
            .create_if_missing(true)
            .pragma("journal_mode", "WAL")
    })
    .await?;
    ugc_migrations::stock::create_tables(&database).await?;
    let insert = async |sql: &str, values: Vec<Value>| {
        database
            .execute_raw(Statement::from_sql_and_values(
                DbBackend::Sqlite,
                sql,
                values,
            ))
            .await
    };
    insert(
        "INSERT INTO charinfo (id, account_id, name) VALUES (1, 1, ?)",
        vec![OWNER.into()],
    )
    .await?;
    for Exhibit { item, source, .. } in exhibits {
        match item.kind {
            Kind::Model => {
                insert(
                    "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, 1, 1, ?)",
                    vec![item.id.into(), source.clone().into()],
                )
                .await?
            }
            Kind::Modular => {
                let modules = String::from_utf8_lossy(source).into_owned();
                insert(
                    "INSERT INTO ugc_modular_build (ugc_id, character_id, ldf_config) VALUES (?, 1, ?)",
                    vec![item.id.into(), modules.into()],
                )
                .await?
            }
        };
    }
    database.close().await
}

/// Prints the addresses, and each item as it is done.
async fn narrate(
    Running {
        shared,
        public,
        console,
    }: Running,
    mut waiting: Vec<Exhibit>,
    once: bool,
    failures: Arc<AtomicUsize>,
) {
    console.inspect(|console| say(format_args!("Console: http://{console}/")));
    say(format_args!("Status:  http://{public}/status\n"));
    let total = waiting.len();
    while !waiting.is_empty() {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let Ok(rows) = shared
            .query(Duration::from_secs(5), async move |db| {
                db.list(&RowFilter::default(), total).await
            })
            .await
        else {
            continue;
        };
        for row in rows.iter().filter(|row| row.state != State::Pending) {
            let Some(index) = waiting
                .iter()
                .position(|exhibit| exhibit.item.id == row.item.id)
            else {
                continue;
            };
            let name = waiting.remove(index).name;
            let result = match row.state {
                State::Done => format!(
                    "http://{public}/files/{}/{}/icon.png",
                    row.item.kind.name(),
                    row.item.id
                ),
                _ => format!("failed: {}", row.error),
            };
            failures.fetch_add((row.state != State::Done).into(), Relaxed);
            say(format_args!(
                "[{}/{total}] {name:<9} {result}",
                total - waiting.len()
            ));
        }
    }
    if once {
        shared.request_stop(Stop::Now("the demo is done"))
    } else {
        say("\nAll done. Open the console in a browser; Ctrl-C stops.")
    }
}
