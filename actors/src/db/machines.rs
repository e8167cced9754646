//! Our table `ugc_server_machines`. A server that renews its row there renews all of its leases.

use std::collections::HashMap;
use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, OnConflict, Query, SelectStatement};
use sea_orm::{ConnectionTrait, DbErr, EntityTrait, FromQueryResult};
use ugc_migrations::entities::machine::{Column, Entity};

use super::Db;
use crate::status::{Machine, MachineReport};

impl Db {
    pub async fn renew_machine(&self, id: i64, report: &MachineReport) -> Result<(), DbErr> {
        let report = serde_json::to_vec(report).expect("our own types serialise");
        let mut renew = OnConflict::column(Column::Id);
        renew.update_columns([Column::SeenAt, Column::Report]);
        let mut upsert = Query::insert();
        upsert
            .into_table(Entity)
            .columns([Column::Id, Column::SeenAt, Column::Report])
            .values_panic([id.into(), self.now(), report.into()])
            .on_conflict(renew);
        self.writer.execute(&upsert).await?;
        Ok(())
    }

    pub async fn forget_machine(&self, id: i64) -> Result<(), DbErr> {
        Entity::delete_by_id(id).exec(&self.writer).await?;
        Ok(())
    }

    pub async fn machines(&self) -> Result<Vec<Machine>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            silent_ms: i64,
            report: Vec<u8>,
        }

        let mut query = self.select_silences();
        query.column(Column::Report);
        let machine = |row: Row| Machine {
            id: row.id,
            silent_for: milliseconds(row.silent_ms),
            // A much later version's is no reason to overlook its machine.
            report: serde_json::from_slice(&row.report).unwrap_or_default(),
        };
        let rows = self.select::<Row>(&query).await?;
        Ok(rows.into_iter().map(machine).collect())
    }

    /// How long ago each machine last renewed its row, by its id.
    pub async fn silences(&self) -> Result<HashMap<i64, Duration>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            silent_ms: i64,
        }

        let rows = self.select::<Row>(&self.select_silences()).await?;
        let silence = |row: Row| (row.id, milliseconds(row.silent_ms));
        Ok(rows.into_iter().map(silence).collect())
    }

    fn select_silences(&self) -> SelectStatement {
        let mut query = Query::select();
        query
            .from(Entity)
            .column(Column::Id)
            .expr_as(self.now().sub(Expr::col(Column::SeenAt)), "silent_ms");
        query
    }
}

/// A time in the future is from before the database's clock was set back, and a machine that is
/// alive has renewed it since.
fn milliseconds(difference: i64) -> Duration {
    Duration::from_millis(difference.unsigned_abs())
}
