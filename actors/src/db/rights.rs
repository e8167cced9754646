//! Whether the MySQL user may do all that the server does.

use sea_orm::{ConnectionTrait, DbBackend, DbErr, Statement};

use super::Db;
use super::values::Text;

const ALWAYS_NEEDED: [&str; 4] = ["SELECT", "INSERT", "UPDATE", "DELETE"];
/// For our additions to the schema.
const NEEDED_AT_FIRST_START: [&str; 3] = ["ALTER", "CREATE", "INDEX"];

impl Db {
    /// The rights that the server needs and that no grant of the user names.
    pub async fn missing_rights(&self) -> Result<Vec<&'static str>, DbErr> {
        let backend = self.reader.get_database_backend();
        if backend == DbBackend::Sqlite {
            return Ok(Vec::new());
        }
        let mut missing = ALWAYS_NEEDED.to_vec();
        if !self.has_all_our_tables() {
            missing.extend(NEEDED_AT_FIRST_START);
        }
        let show_grants = Statement::from_string(backend, "SHOW GRANTS");
        for row in self.reader.query_all_raw(show_grants).await? {
            let Text(grant) = row.try_get_by_index(0)?;
            let granted = rights_in(&grant);
            if granted.contains(&"ALL PRIVILEGES") {
                return Ok(Vec::new());
            }
            missing.retain(|right| !granted.contains(right));
        }
        Ok(missing)
    }
}

/// From a line such as ``GRANT SELECT, INSERT ON `dlu`.* TO ...``.
fn rights_in(grant: &str) -> Vec<&str> {
    let rest = grant.strip_prefix("GRANT ").unwrap_or_default();
    match rest.split_once(" ON ") {
        Some((rights, _)) => rights.split(", ").collect(),
        None => Vec::new(),
    }
}
