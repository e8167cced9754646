//! The tables that only some versions of DLU have. A lasting fault in one of them is said once, and
//! work goes on as if the table were not there.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use sea_orm::{DbErr, EntityTrait, IdenStatic, Iterable};
use ugc_migrations::Schema;
use ugc_migrations::entities::{file_checksum, icon_preset, process_run, server, server_config};

use super::Db;
use super::open_error::is_lasting;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum OptionalUse {
    WriteRuns,
    ReadChecksums,
    WriteChecksums,
    ReadIconPresets,
    ReadDashboardValues,
    ReportSettings,
}

impl OptionalUse {
    fn failure(self) -> &'static str {
        match self {
            Self::WriteRuns => {
                "cannot write to ugc_process_runs, so the dashboard's history lacks new runs"
            }
            Self::ReadChecksums => "cannot read ugc_file_checksums, so it is not checked for gaps",
            Self::WriteChecksums => {
                "cannot write to ugc_file_checksums, so worlds do not tell clients of new files"
            }
            Self::ReadIconPresets => {
                "cannot read ugc_icon_settings, so icons are drawn without the dashboard's presets"
            }
            Self::ReadDashboardValues => {
                "cannot read server_config, so the settings made on the dashboard are not in force"
            }
            Self::ReportSettings => {
                "cannot write to server_config, so the dashboard does not show our ini files"
            }
        }
    }
}

/// What has been said already.
#[derive(Clone, Default)]
pub(super) struct OptionalFaults(Arc<Mutex<Faults>>);

#[derive(Default)]
struct Faults {
    /// Those that failed when they were last tried.
    uses: BTreeSet<OptionalUse>,
    /// Their targets.
    broken_presets: BTreeSet<String>,
}

impl OptionalFaults {
    fn lock(&self) -> MutexGuard<'_, Faults> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A table that exists, but not with all the columns that we use.
pub struct MisshapenTable {
    pub name: &'static str,
    pub missing_columns: Vec<&'static str>,
}

impl Db {
    /// `None` for a fault that waiting would not mend. Any other stays an error, to be tried again.
    pub(super) fn unless_broken<T>(
        &self,
        purpose: OptionalUse,
        result: Result<T, DbErr>,
    ) -> Result<Option<T>, DbErr> {
        match result {
            Ok(value) => {
                self.optional_faults.lock().uses.remove(&purpose);
                Ok(Some(value))
            }
            Err(error) if is_lasting(&error) => {
                let is_new = self.optional_faults.lock().uses.insert(purpose);
                if is_new {
                    tracing::warn!(
                        "{}: {error}. Work goes on; `UgcServer doctor` checks the tables",
                        purpose.failure()
                    );
                }
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }

    pub(super) fn warn_of_broken_preset(&self, target: String) {
        let mut faults = self.optional_faults.lock();
        if !faults.broken_presets.contains(&target) {
            tracing::warn!(
                "the icon preset {target:?} in ugc_icon_settings is no JSON object, so icons are \
                 drawn without it; save it again on the dashboard, or delete its row"
            );
            faults.broken_presets.insert(target);
        }
    }

    /// A sentence for each.
    pub fn optional_faults(&self) -> Vec<String> {
        let sentence = |purpose: &OptionalUse| {
            format!(
                "The server {}. `UgcServer doctor` checks the tables.",
                purpose.failure()
            )
        };
        let faults = self.optional_faults.lock();
        faults.uses.iter().map(sentence).collect()
    }

    pub fn misshapen_tables(&self) -> Vec<MisshapenTable> {
        let schema = self.schema();
        let mut tables = vec![
            compare(&schema, process_run::Entity),
            compare(&schema, file_checksum::Entity),
            compare(&schema, icon_preset::Entity),
            compare(&schema, server_config::Entity),
        ];
        // DLU added this column later, and the doctor has a finding of its own for a lack of it.
        if schema.has_column("servers", "master_password") {
            tables.push(compare(&schema, server::Entity));
        }
        tables.retain(|table| schema.has_table(table.name) && !table.missing_columns.is_empty());
        tables
    }
}

fn compare<Entity: EntityTrait>(schema: &Schema, entity: Entity) -> MisshapenTable {
    let name = entity.table_name();
    let columns = Entity::Column::iter().map(|column| column.as_str());
    let missing = columns.filter(|column| !schema.has_column(name, column));
    MisshapenTable {
        name,
        missing_columns: missing.collect(),
    }
}
