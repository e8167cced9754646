//! The models, cars and rockets that the demo makes, and the game database that holds them.

use std::path::{Path, PathBuf};

use sea_orm::{ConnectionTrait, DbBackend, DbErr, Statement, Value};
use ugc_core::fixtures::{self, models};
use ugc_core::formats::{lxfml, sd0};
use ugc_core::geometry::Bounds;
use ugc_core::settings::InputLimits;

use super::properties::PLAYERS;
use crate::cli::CommandError;
use crate::cli::files::{find_models, read_model};
use crate::db;

/// DLU's ids have this bit set.
pub const FIRST_ID: i64 = (1 << 60) + 1;

/// A row of the demo's database.
pub struct Sample {
    pub id: i64,
    /// For people.
    pub name: String,
    /// Around the origins of a model file's bricks. It is empty for any other sample.
    pub bounds: Bounds,
    source: Source,
}

enum Source {
    Model { lxfml: Vec<u8> },
    Build { ldf_config: &'static str },
}

/// Made of the bricks and kits of the demo's own client.
pub fn generated() -> Vec<Sample> {
    let mut samples = Vec::new();
    for (name, model) in [
        ("house", models::house()),
        ("tree", models::tree()),
        ("truck", models::truck()),
        ("finishes", models::finishes()),
    ] {
        let lxfml = sd0::write(lxfml::write(&model).as_bytes());
        add(&mut samples, name, Source::Model { lxfml });
    }
    for (name, ldf_config) in [("car", fixtures::CARS[0]), ("rocket", fixtures::ROCKETS[0])] {
        add(&mut samples, name, Source::Build { ldf_config });
    }
    samples
}

/// `inputs` are model files, or folders of them.
pub fn from_files(inputs: &[PathBuf], limits: &InputLimits) -> Result<Vec<Sample>, CommandError> {
    let mut samples = Vec::new();
    for file in find_models(inputs) {
        let lxfml = read_model(&file, limits).map_err(|error| error.in_file(&file))?;
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        // The server says what is wrong with a file that cannot be read.
        let model = lxfml::read(&lxfml, limits.max_lxfml_bytes()).unwrap_or_default();
        let origins = model.parts.iter().map(|part| part.bones[0].translation);
        add(&mut samples, &name, Source::Model { lxfml }).bounds = Bounds::of(origins);
    }
    if samples.is_empty() {
        return Err(CommandError::NoModelsFound);
    }
    Ok(samples)
}

fn add<'a>(samples: &'a mut Vec<Sample>, name: &str, source: Source) -> &'a mut Sample {
    samples.push_mut(Sample {
        id: FIRST_ID + samples.len() as i64,
        name: name.to_owned(),
        bounds: Bounds::EMPTY,
        source,
    })
}

/// A stock DLU's tables, in which the first player owns all the samples.
pub async fn create_database(
    path: &Path,
    samples: &[Sample],
    properties: Vec<Statement>,
) -> Result<(), DbErr> {
    const CONNECTIONS: u32 = 1;
    let database = db::open_sqlite(path, CONNECTIONS, |options| {
        options
            .create_if_missing(true)
            .pragma("journal_mode", "WAL")
    })
    .await?;
    ugc_migrations::stock::create_tables(&database).await?;
    ugc_migrations::stock::create_property_tables(&database).await?;
    let mut rows = properties;
    for (id, (character, account)) in (1..).zip(PLAYERS) {
        rows.push(statement(
            "INSERT INTO accounts (id, name) VALUES (?, ?)",
            vec![id.into(), account.into()],
        ));
        rows.push(statement(
            "INSERT INTO charinfo (id, account_id, name) VALUES (?, ?, ?)",
            vec![id.into(), id.into(), character.into()],
        ));
    }
    for row in rows.into_iter().chain(samples.iter().map(insert_statement)) {
        database.execute_raw(row).await?;
    }
    database.close().await
}

fn insert_statement(sample: &Sample) -> Statement {
    match &sample.source {
        Source::Model { lxfml } => statement(
            "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, 1, 1, ?)",
            vec![sample.id.into(), lxfml.clone().into()],
        ),
        Source::Build { ldf_config } => statement(
            "INSERT INTO ugc_modular_build (ugc_id, character_id, ldf_config) VALUES (?, 1, ?)",
            vec![sample.id.into(), (*ldf_config).into()],
        ),
    }
}

pub fn statement(sql: &str, values: Vec<Value>) -> Statement {
    Statement::from_sql_and_values(DbBackend::Sqlite, sql, values)
}
