//! Zones' locks and editors, and the audit log.

use sea_orm::sea_query::{Expr, ExprTrait, InsertStatement, OnConflict, Order, Query};
use sea_orm::{ConnectionTrait, DbErr, FromQueryResult};
use ugc_migrations::zones::{self, EDITORS, LOCKS, ZoneTable};

use super::Db;
use crate::item::unix_now;
use crate::zone_access::{AUDIT_ACTION, Assignment, AuditEntry, ZoneRights};

impl Db {
    pub async fn upgrade_for_zones(&self) -> Result<(), DbErr> {
        self.set_schema(zones::upgrade(&self.writer).await?);
        Ok(())
    }

    pub async fn zone_rights(&self) -> Result<ZoneRights, DbErr> {
        let mut rights = ZoneRights::new();
        for (zone_id, holder) in self.assignments(LOCKS, "locked_at").await? {
            rights.entry(zone_id).or_default().holder = Some(holder);
        }
        for (zone_id, editor) in self.assignments(EDITORS, "assigned_at").await? {
            rights.entry(zone_id).or_default().editors.push(editor);
        }
        Ok(rights)
    }

    /// Each with its zone's id, the oldest first.
    async fn assignments(
        &self,
        table: ZoneTable,
        time_column: &'static str,
    ) -> Result<Vec<(u32, Assignment)>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            zone_id: i64,
            account_id: i64,
            since: i64,
        }

        let Some(table) = table.name_in(&self.schema()) else {
            return Ok(Vec::new());
        };
        let mut query = Query::select();
        query
            .from(table)
            .expr_as(self.integer(table, "zone_id"), "zone_id")
            .expr_as(self.integer(table, "account_id"), "account_id")
            .expr_as(self.integer(table, time_column), "since")
            .order_by(time_column, Order::Asc);
        let mut assignments = Vec::new();
        for row in self.select::<Row>(&query).await? {
            let account = self.account_with_id(row.account_id).await?;
            let of_deleted = || format!("deleted account {}", row.account_id);
            let assignment = Assignment {
                account_id: row.account_id,
                account_name: account.map_or_else(of_deleted, |account| account.name),
                since: row.since,
            };
            assignments.push((row.zone_id as u32, assignment));
        }
        Ok(assignments)
    }

    /// Does nothing if somebody holds it already.
    pub async fn take_lock(&self, zone_id: u32, account_id: i64) -> Result<(), DbErr> {
        let values = vec![
            ("zone_id", zone_id.into()),
            ("account_id", account_id.into()),
            ("locked_at", unix_now().into()),
        ];
        let mut insert = insert(self.zone_table(LOCKS)?, values);
        insert.on_conflict(
            OnConflict::column("zone_id")
                .do_nothing_on(["zone_id"])
                .to_owned(),
        );
        self.writer.execute(&insert).await?;
        Ok(())
    }

    /// Only if that account still holds it.
    pub async fn release_lock(&self, zone_id: u32, account_id: i64) -> Result<(), DbErr> {
        self.unassign(LOCKS, zone_id, account_id).await
    }

    pub async fn add_editor(&self, zone_id: u32, account_id: i64, by: &str) -> Result<(), DbErr> {
        let values = vec![
            ("zone_id", zone_id.into()),
            ("account_id", account_id.into()),
            ("assigned_by", by.into()),
            ("assigned_at", unix_now().into()),
        ];
        let insert = insert(self.zone_table(EDITORS)?, values);
        self.writer.execute(&insert).await?;
        Ok(())
    }

    /// The lock goes too, since whoever holds that may go on publishing.
    pub async fn remove_editor(&self, zone_id: u32, account_id: i64) -> Result<(), DbErr> {
        self.unassign(EDITORS, zone_id, account_id).await?;
        self.release_lock(zone_id, account_id).await
    }

    async fn unassign(&self, table: ZoneTable, zone_id: u32, account_id: i64) -> Result<(), DbErr> {
        let mut delete = Query::delete();
        delete
            .from_table(self.zone_table(table)?)
            .and_where(Expr::col("zone_id").eq(zone_id))
            .and_where(Expr::col("account_id").eq(account_id));
        self.writer.execute(&delete).await?;
        Ok(())
    }

    pub async fn audit(&self, entry: AuditEntry) -> Result<(), DbErr> {
        let table = zones::audit_log_in(&self.schema()).ok_or_else(no_tables)?;
        let values = vec![
            ("account_id", entry.account_id.into()),
            ("account_name", entry.account_name.into()),
            ("action", AUDIT_ACTION.into()),
            ("description", entry.description.into()),
            ("timestamp", unix_now().into()),
        ];
        self.writer.execute(&insert(table, values)).await?;
        Ok(())
    }

    pub(super) fn zone_table(&self, table: ZoneTable) -> Result<&'static str, DbErr> {
        table.name_in(&self.schema()).ok_or_else(no_tables)
    }
}

fn no_tables() -> DbErr {
    DbErr::Custom("it lacks the tables of zone publishing, which a restart adds".into())
}

/// Of one row, from the name and the value of each column.
pub(super) fn insert(table: &'static str, values: Vec<(&'static str, Expr)>) -> InsertStatement {
    let (columns, values): (Vec<_>, Vec<_>) = values.into_iter().unzip();
    let mut insert = Query::insert();
    insert
        .into_table(table)
        .columns(columns)
        .values_panic(values);
    insert
}
