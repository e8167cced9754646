//! The tables of zone publishing. DLU's later version has them; until then we keep our own, with the
//! same columns, and only on a server that publishes zones.

use sea_orm::{DatabaseConnection, DbBackend, DbErr, EntityTrait, IdenStatic, Iterable};

use crate::Schema;
use crate::entities::{api_key, audit_entry, zone_editor, zone_lock};
use crate::upgrade::{create_missing_table, take_steps};

#[derive(Clone, Copy)]
pub struct ZoneTable {
    dlus: &'static str,
    ours: &'static str,
}

pub const LOCKS: ZoneTable = ZoneTable {
    dlus: "zone_edit_locks",
    ours: "ugc_server_zone_locks",
};
pub const EDITORS: ZoneTable = ZoneTable {
    dlus: "zone_editors",
    ours: "ugc_server_zone_editors",
};
pub const KEYS: ZoneTable = ZoneTable {
    dlus: "dashboard_api_keys",
    ours: "ugc_server_api_keys",
};
const AUDIT_LOG: ZoneTable = ZoneTable {
    dlus: "audit_log",
    ours: "ugc_server_audit_log",
};

impl ZoneTable {
    /// Ours until its rows have been handed over, and then DLU's. `None` if neither exists.
    pub fn name_in(self, schema: &Schema) -> Option<&'static str> {
        [self.ours, self.dlus]
            .into_iter()
            .find(|name| schema.has_table(name))
    }
}

/// DLU's as soon as it exists. Ours is history, and stays as it is.
pub fn audit_log_in(schema: &Schema) -> Option<&'static str> {
    let names = [AUDIT_LOG.dlus, AUDIT_LOG.ours];
    names.into_iter().find(|name| schema.has_table(name))
}

/// Creates those of our tables that DLU lacks, and hands over those that it has gained.
pub async fn upgrade(database: &DatabaseConnection) -> Result<Schema, DbErr> {
    take_steps(database, next_step).await
}

fn next_step(schema: &Schema, backend: DbBackend) -> Option<String> {
    let step = step_for(LOCKS, zone_lock::Entity, schema, backend)
        .or_else(|| step_for(EDITORS, zone_editor::Entity, schema, backend))
        .or_else(|| step_for(KEYS, api_key::Entity, schema, backend));
    if step.is_some() || schema.has_table(AUDIT_LOG.dlus) {
        return step;
    }
    create_missing_table(schema, backend, audit_entry::Entity)
}

fn step_for<Entity: EntityTrait>(
    ZoneTable { dlus, ours }: ZoneTable,
    entity: Entity,
    schema: &Schema,
    backend: DbBackend,
) -> Option<String> {
    if !schema.has_table(dlus) {
        return create_missing_table(schema, backend, entity);
    }
    if !schema.has_table(ours) {
        return None;
    }
    // DLU numbers its keys itself. Where it has a row already, that one counts.
    let columns = Entity::Column::iter().map(|column| column.as_str());
    let columns: Vec<&str> = columns.filter(|&column| column != "id").collect();
    let columns = columns.join(", ");
    let insert = match backend {
        DbBackend::Sqlite => "INSERT OR IGNORE",
        _ => "INSERT IGNORE",
    };
    Some(format!(
        "{insert} INTO {dlus} ({columns}) SELECT {columns} FROM {ours} \
         WHERE account_id IN (SELECT id FROM accounts); DROP TABLE {ours}"
    ))
}
