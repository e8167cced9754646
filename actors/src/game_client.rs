//! The game client's bricks and its database of modules, as the settings locate them.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use sea_orm::{ConnectionTrait, DbBackend, DbErr, QueryResult, Statement};
use ugc_core::bricks::{Client, Library};
use ugc_core::formats::fdb::{Row, Value};
use ugc_core::formats::text;
use ugc_core::modular::{CATALOG_TABLES, Catalog};

use crate::settings::Settings;

const FDB: &str = "cdclient.fdb";
const SQLITE: &str = "CDServer.sqlite";

pub struct GameClient {
    pub library: Library,
    /// DLU's `resServer`, where its master keeps a SQLite copy of the client's database.
    server_resources: PathBuf,
    /// With the SQLite file that it was read from, if any.
    catalog: Mutex<Option<(Option<PathBuf>, Arc<Catalog>)>>,
}

impl GameClient {
    /// The error names the setting, what was tried, and the remedy.
    pub fn open(settings: &Settings) -> Result<Self, String> {
        let wrong = |reason: String| {
            format!(
                "client_location = {:?}: {reason}. Set client_location in sharedconfig.ini, or CLIENT_LOCATION in the \
                 environment, to the game client's folder; a relative path starts at {}",
                settings.shared.client_location,
                settings.sources.home.display()
            )
        };
        let client =
            Client::open(&settings.client_folder()).map_err(|error| wrong(error.to_string()))?;
        if !client.has_bricks() {
            return Err(wrong(format!(
                "{} has no brickprimitives/lod0, loose or in a pack that is present",
                client.res().display()
            )));
        }
        Ok(Self {
            library: Library::new(client),
            server_resources: settings.path("resServer"),
            catalog: Mutex::default(),
        })
    }

    pub fn warning(&self) -> Option<String> {
        let problem = self.library.database_problem()?;
        Some(format!(
            "the client's brickdb.zip is of no use ({problem}), so colours outside the palette are black, design aliases unknown and flex parts straight"
        ))
    }

    /// Read when first wanted, and again when DLU points at another copy. Blocks, and must not be called from async code.
    pub fn catalog(&self) -> Result<Arc<Catalog>, String> {
        let sqlite = self.sqlite_copy();
        let mut cached = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, catalog)) = cached.as_ref().filter(|(source, _)| *source == sqlite) {
            return Ok(catalog.clone());
        }
        let catalog = Arc::new(match &sqlite {
            Some(path) => read_sqlite(path).map_err(|error| {
                format!(
                    "cannot read the client database {}: {error}",
                    path.display()
                )
            })?,
            None => self.read_fdb()?,
        });
        *cached = Some((sqlite, catalog.clone()));
        Ok(catalog)
    }

    fn sqlite_copy(&self) -> Option<PathBuf> {
        let bare_file = |name: &str| {
            Some(self.server_resources.join(name))
                .filter(|path| !name.contains(['/', '\\', ':']) && path.is_file())
        };
        // The pointer names a copy of the FDB and then its SQLite twin, and counts only if both are there.
        let pointed_at = || {
            let pointer = std::fs::read(self.server_resources.join("cdclient-current")).ok()?;
            let pointer = text::decode(&pointer);
            let mut names = pointer.lines().map(str::trim);
            bare_file(names.next()?).and(bare_file(names.next()?))
        };
        pointed_at()
            .or_else(|| bare_file(SQLITE))
            .or_else(|| self.library.client().loose_path(SQLITE))
    }

    fn read_fdb(&self) -> Result<Catalog, String> {
        let client = self.library.client();
        let Some(bytes) = client.read(FDB).map_err(|error| error.to_string())? else {
            return Err(format!(
                "cars and rockets need the client database, but there is no {}, and {} has neither {SQLITE} nor {FDB}; \
                 run DLU's master once, or check client_location",
                self.server_resources.join(SQLITE).display(),
                client.res().display()
            ));
        };
        Catalog::from_fdb(&bytes).map_err(|error| format!("the client's {FDB} is damaged: {error}"))
    }
}

fn read_sqlite(path: &Path) -> Result<Catalog, DbErr> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| DbErr::Custom(error.to_string()))?;
    runtime.block_on(async {
        // Immutable, so that nothing is written beside it: the client's folder may be read-only.
        let database =
            crate::db::open_sqlite(path, 1, |options| options.read_only(true).immutable(true))
                .await?;
        let mut tables = <[Vec<Row>; 4]>::default();
        for ((table, columns), rows) in CATALOG_TABLES.into_iter().zip(&mut tables) {
            let selected: Vec<String> = columns
                .iter()
                .map(|column| format!("CAST({table}.{column} AS BLOB)"))
                .collect();
            let filter = if table == "ComponentsRegistry" {
                " WHERE CAST(component_type AS INTEGER) IN (2, 28)"
            } else {
                ""
            };
            let sql = format!("SELECT {} FROM {table}{filter}", selected.join(", "));
            let value = |row: &QueryResult, index: usize| match row
                .try_get_by_index::<Option<Vec<u8>>>(index)
            {
                Ok(Some(bytes)) => Value::Text(text::decode(&bytes).into_owned()),
                _ => Value::Null,
            };
            let found = database
                .query_all_raw(Statement::from_string(DbBackend::Sqlite, sql))
                .await?;
            *rows = found
                .iter()
                .map(|row| (0..columns.len()).map(|index| value(row, index)).collect())
                .collect();
        }
        database.close().await?;
        Ok(Catalog::new(tables))
    })
}
