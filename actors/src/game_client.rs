//! The game client's bricks and its database, as the settings locate them.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sea_orm::sqlx::sqlite::SqliteConnectOptions;
use sea_orm::sqlx::{self, AssertSqlSafe, Connection, Row as _, SqliteConnection};
use ugc_core::bricks::Library;
use ugc_core::client::{Client, ClientError, Stamp};
use ugc_core::formats::fdb::{self, Row, Value};
use ugc_core::formats::{Malformed, text};
use ugc_core::modular::{CATALOG_TABLES, Catalog};
use ugc_core::property;
use ugc_core::zones::ZoneTable;
use zip::ZipArchive;

use crate::digest::FileHasher;
use crate::settings::Settings;

const FDB: &str = "cdclient.fdb";
const SQLITE: &str = "CDServer.sqlite";
/// A DLU that keeps several copies of the client's database names the current one in this file.
const POINTER: &str = "cdclient-current";
/// Of the large table of all objects' components, only render and module components concern us.
const WANTED_COMPONENTS: &str = "WHERE CAST(component_type AS INTEGER) IN (2, 28)";
/// The file, and the rows that are read from it.
const BYTES_PER_DATABASE_BYTE: u64 = 3;

pub struct GameClient {
    pub library: Library,
    /// DLU's `resServer`, where its master keeps a SQLite copy of the client's database.
    server_resources: PathBuf,
    modules: Cache<Catalog>,
    properties: Cache<property::Catalog>,
    zones: Cache<ZoneTable>,
}

/// What was read from the client's database.
struct Cache<T>(Mutex<Option<Cached<T>>>);

struct Cached<T> {
    /// `None` if it was read from the client's own FDB file.
    sqlite_file: Option<(PathBuf, Stamp)>,
    value: Arc<T>,
}

impl<T> Cache<T> {
    fn empty() -> Self {
        Self(Mutex::new(None))
    }

    fn lock(&self) -> MutexGuard<'_, Option<Cached<T>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Cached<T> {
    fn is_current(&self, sqlite_file: Option<&Path>) -> bool {
        match &self.sqlite_file {
            Some((path, stamp)) => sqlite_file == Some(path.as_path()) && stamp.is_current(path),
            None => sqlite_file.is_none(),
        }
    }
}

/// Gives some columns of all rows of one of the client's tables.
type Select<'a> = dyn FnMut(&'static str, &[&'static str]) -> Result<Vec<Row>, CatalogError> + 'a;

#[derive(Debug, thiserror::Error)]
#[error(
    "client_location = {client_location:?}: {problem}. Set client_location in sharedconfig.ini, or \
     CLIENT_LOCATION in the environment, to the game client's folder; a relative path starts at {}",
    home.display()
)]
pub struct BadClientLocation {
    client_location: String,
    home: PathBuf,
    problem: LocationProblem,
}

impl BadClientLocation {
    /// For a folder that was not named by the setting.
    pub fn into_problem(self) -> LocationProblem {
        self.problem
    }
}

#[derive(Debug, thiserror::Error)]
pub enum LocationProblem {
    #[error(transparent)]
    NoClient(ClientError),
    #[error("{} has no brickprimitives/lod0, loose or in a pack that is present", res.display())]
    NoBricks { res: PathBuf },
}

#[derive(Debug, thiserror::Error)]
pub enum CatalogError {
    #[error(
        "prebuilt models, cars and rockets need the client database, but there is no {}, and {} \
         has neither {SQLITE} nor {FDB}; run DLU's master once, or check client_location",
        expected.display(),
        res.display()
    )]
    Missing { expected: PathBuf, res: PathBuf },
    #[error("cannot read the client database {}: {error}", path.display())]
    UnreadableCopy { path: PathBuf, error: sqlx::Error },
    #[error(transparent)]
    UnreadableFdb(#[from] ClientError),
    #[error("the client's {FDB} is damaged: {0}")]
    DamagedFdb(#[from] Malformed),
}

/// A hash of the client's brick database and of the size of each design's geometry, which is the same
/// for a packed and a loose copy of one client. This blocks.
pub fn fingerprint_of_bricks(client_folder: &Path) -> Option<String> {
    let client = Client::open(client_folder).ok()?;
    let database = client.read("brickdb.zip").ok()?.unwrap_or_default();
    let mut hasher = FileHasher::default();
    hasher.add(&database);
    if let Ok(archive) = ZipArchive::new(Cursor::new(&database)) {
        for name in archive.file_names().flatten() {
            let design = Path::new(&*name).file_stem().unwrap_or_default().display();
            let size = client.file_size(&format!("brickprimitives/lod0/{design}.g"));
            hasher.add(&(size.unwrap_or(0) as u64).to_le_bytes());
        }
    }
    Some(hasher.finish().sha256.to_string())
}

impl GameClient {
    pub fn open(settings: &Settings) -> Result<Self, BadClientLocation> {
        let bad_location = |problem| BadClientLocation {
            client_location: settings.shared.client_location.clone(),
            home: settings.sources.home.clone(),
            problem,
        };
        let client = Client::open(&settings.client_folder())
            .map_err(|error| bad_location(LocationProblem::NoClient(error)))?;
        if !client.has_bricks() {
            let res = client.res().to_owned();
            return Err(bad_location(LocationProblem::NoBricks { res }));
        }
        Ok(Self {
            library: Library::new(client),
            server_resources: settings.path("resServer"),
            modules: Cache::empty(),
            properties: Cache::empty(),
            zones: Cache::empty(),
        })
    }

    /// Takes up files that were added to the client, replaced or removed. To be called before each
    /// job. This blocks, and must not be called from async code.
    pub fn follow_changes(&self) {
        if self.library.follow_changes() {
            tracing::info!("The game client's files have changed, and are read again");
            *self.modules.lock() = None;
            *self.properties.lock() = None;
            *self.zones.lock() = None;
        }
    }

    /// What the operator should hear about a client that is usable but incomplete.
    pub fn warning(&self) -> Option<String> {
        let problem = self.library.database_problem()?;
        Some(format!(
            "the client's brickdb.zip is of no use ({problem}), so colours outside the palette are \
             black, design aliases unknown and flex parts straight"
        ))
    }

    /// The modules of cars and rockets.
    pub fn catalog(&self) -> Result<Arc<Catalog>, CatalogError> {
        self.cached(&self.modules, |select| {
            let [registry, modules, builds, renders] =
                CATALOG_TABLES.map(|(table, columns)| select(table, columns));
            Ok(Catalog::new([registry?, modules?, builds?, renders?]))
        })
    }

    /// The prebuilt models and the plots.
    pub fn property_catalog(&self) -> Result<Arc<property::Catalog>, CatalogError> {
        self.cached(&self.properties, |select| property::Catalog::read(select))
    }

    pub fn zone_table(&self) -> Result<Arc<ZoneTable>, CatalogError> {
        self.cached(&self.zones, |select| ZoneTable::read(select))
    }

    /// The most memory that [`GameClient::catalog`] will take, or `None` if it has nothing to read.
    pub fn bytes_to_load_catalog(&self) -> Option<u64> {
        self.bytes_to_fill(&self.modules)
    }

    pub fn bytes_to_load_property_catalog(&self) -> Option<u64> {
        self.bytes_to_fill(&self.properties)
    }

    /// It is read when first wanted, and again when its file changes or DLU points at another. This
    /// blocks, and must not be called from async code.
    fn cached<T>(
        &self,
        cache: &Cache<T>,
        read: impl FnOnce(&mut Select) -> Result<T, CatalogError>,
    ) -> Result<Arc<T>, CatalogError> {
        let sqlite_file = self.sqlite_copy();
        let mut cached = cache.lock();
        if let Some(cached) = cached.as_ref()
            && cached.is_current(sqlite_file.as_deref())
        {
            return Ok(cached.value.clone());
        }
        let stamp = sqlite_file.as_deref().map(Stamp::of);
        let value = Arc::new(match &sqlite_file {
            Some(path) => read(&mut |table, columns| select_in_sqlite(path, table, columns))?,
            None => {
                let bytes = self.read_fdb()?;
                read(&mut |table, columns| Ok(fdb::select(&bytes, table, columns)?))?
            }
        });
        *cached = Some(Cached {
            sqlite_file: sqlite_file.zip(stamp),
            value: value.clone(),
        });
        Ok(value)
    }

    fn bytes_to_fill<T>(&self, cache: &Cache<T>) -> Option<u64> {
        let sqlite_file = self.sqlite_copy();
        if let Some(cached) = cache.lock().as_ref()
            && cached.is_current(sqlite_file.as_deref())
        {
            return None;
        }
        let file_bytes = match sqlite_file {
            Some(path) => path.metadata().ok()?.len(),
            None => self.library.client().file_size(FDB)? as u64,
        };
        Some(BYTES_PER_DATABASE_BYTE * file_bytes)
    }

    fn sqlite_copy(&self) -> Option<PathBuf> {
        self.copy_that_dlu_points_at()
            .or_else(|| self.server_resource(SQLITE))
            .or_else(|| self.library.client().loose_path(SQLITE))
    }

    /// The pointer names a copy of the FDB and then its SQLite twin. It counts only if both exist.
    fn copy_that_dlu_points_at(&self) -> Option<PathBuf> {
        let pointer = std::fs::read(self.server_resources.join(POINTER)).ok()?;
        let pointer = text::decode(&pointer);
        let mut names = pointer.lines().map(str::trim);
        let _fdb = self.server_resource(names.next()?)?;
        self.server_resource(names.next()?)
    }

    /// The file of that name directly in `resServer`, if there is one.
    fn server_resource(&self, name: &str) -> Option<PathBuf> {
        if name.contains(['/', '\\', ':']) {
            return None;
        }
        let path = self.server_resources.join(name);
        path.is_file().then_some(path)
    }

    fn read_fdb(&self) -> Result<Vec<u8>, CatalogError> {
        let client = self.library.client();
        client.read(FDB)?.ok_or_else(|| CatalogError::Missing {
            expected: self.server_resources.join(SQLITE),
            res: client.res().to_owned(),
        })
    }
}

fn select_in_sqlite(
    path: &Path,
    table: &'static str,
    columns: &[&'static str],
) -> Result<Vec<Row>, CatalogError> {
    let unreadable = |error| CatalogError::UnreadableCopy {
        path: path.to_owned(),
        error,
    };
    // Immutable, so that nothing is written beside it: the client's folder may be read-only.
    let options = SqliteConnectOptions::new()
        .filename(path)
        .read_only(true)
        .immutable(true);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| unreadable(error.into()))?;
    let rows = runtime.block_on(async {
        let mut connection = SqliteConnection::connect_with(&options).await?;
        let rows = read_table(&mut connection, table, columns).await;
        connection.close().await?;
        rows
    });
    rows.map_err(unreadable)
}

/// Every value is read as text, because SQLite copies differ in the types that they give columns.
async fn read_table(
    connection: &mut SqliteConnection,
    table: &'static str,
    columns: &[&'static str],
) -> Result<Vec<Row>, sqlx::Error> {
    let as_bytes = |column| format!("CAST({table}.{column} AS BLOB)");
    let selected: Vec<String> = columns.iter().map(as_bytes).collect();
    let filter = match table {
        "ComponentsRegistry" => WANTED_COMPONENTS,
        _ => "",
    };
    let sql = format!("SELECT {} FROM {table} {filter}", selected.join(", "));

    let mut rows = Vec::new();
    for found in sqlx::query(AssertSqlSafe(sql))
        .fetch_all(connection)
        .await?
    {
        let mut row = Row::new();
        for index in 0..columns.len() {
            row.push(match found.try_get::<Option<Vec<u8>>, _>(index)? {
                Some(bytes) => Value::Text(text::decode(&bytes).into_owned()),
                None => Value::Null,
            });
        }
        rows.push(row);
    }
    Ok(rows)
}
