//! Our table `ugc_server_wants`, through which a request to one machine reaches all that bake.

use std::time::Duration;

use sea_orm::sea_query::{Expr, ExprTrait, Func, OnConflict, Query};
use sea_orm::{ConnectionTrait, DbErr, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use ugc_migrations::entities::want::{Column, Entity, Model};

use super::Db;
use crate::item::{Folder, Owner};
use crate::messages::{ClientAddress, SharedWant, Task, Want};

/// As many as a Scheduler remembers.
const MAX_READ: u64 = 4096;
/// The lower numbers are those of the folders that the other tasks make.
const PHYSICS: i32 = 4;

pub struct WantRow {
    pub shared: SharedWant,
    /// The machine that was asked.
    pub machine_id: i64,
    /// It changes whenever somebody asks again.
    pub wanted_at: i64,
}

impl Db {
    pub async fn share_wants(&self, machine_id: i64, wants: &[SharedWant]) -> Result<(), DbErr> {
        use Column::{Address, ItemId, Kind, MachineId, Owner, Urgent, WantedAt};

        let mut renew = OnConflict::columns([Kind, ItemId]);
        renew.update_columns([MachineId, Address, Urgent, WantedAt]);
        let mut upsert = Query::insert();
        upsert
            .into_table(Entity)
            .columns([Kind, ItemId, MachineId, Address, Owner, Urgent, WantedAt])
            .on_conflict(renew);
        let mut rows: Vec<_> = wants
            .iter()
            .filter_map(|shared| Some((key_of(shared.want.task)?, shared)))
            .collect();
        if rows.is_empty() {
            return Ok(());
        }
        // Two machines then lock the same rows in the same order.
        rows.sort_by_key(|&(key, _)| key);
        for ((kind, item_id), &SharedWant { want, is_urgent }) in rows {
            let address = want.address.map(|address| address.ip().to_string());
            upsert.values_panic([
                kind.into(),
                item_id.into(),
                machine_id.into(),
                address.unwrap_or_default().into(),
                want.owner.map(|owner| owner.0).into(),
                i32::from(is_urgent).into(),
                self.now(),
            ]);
        }
        self.writer.execute(&upsert).await?;
        Ok(())
    }

    /// The latest ones, oldest first.
    pub async fn wants(&self) -> Result<Vec<WantRow>, DbErr> {
        let rows = Entity::find()
            .order_by_desc(Column::WantedAt)
            .limit(MAX_READ)
            .all(&self.reader)
            .await?;
        Ok(rows.into_iter().rev().filter_map(from_row).collect())
    }

    pub async fn forget_wants_older_than(&self, age: Duration) -> Result<(), DbErr> {
        let milliseconds = Func::abs(self.now().sub(Expr::col(Column::WantedAt)));
        Entity::delete_many()
            .filter(Expr::from(milliseconds).gt(age.as_millis() as i64))
            .exec(&self.writer)
            .await?;
        Ok(())
    }
}

fn key_of(task: Task) -> Option<(i32, i64)> {
    let folder = match task {
        Task::Make(item) => item.into(),
        Task::Physics(id) => return Some((PHYSICS, id)),
        _ => task.folder_for_properties()?,
    };
    Some((Folder::shelf_number(folder), folder.id()))
}

/// `None` for a kind that only a later version of this server knows.
fn from_row(row: Model) -> Option<WantRow> {
    let task = match Folder::on_shelf(row.kind, row.item_id) {
        Some(Folder::Item(item)) => Task::Make(item),
        Some(Folder::Prebuilt(lot)) => Task::Prebuilt(lot),
        Some(Folder::Picture(id)) => Task::Picture(id),
        None if row.kind == PHYSICS => Task::Physics(row.item_id),
        None => return None,
    };
    let address: Option<std::net::IpAddr> = row.address.parse().ok();
    let want = Want {
        task,
        owner: row.owner.map(Owner),
        address: address.map(ClientAddress::from),
    };
    Some(WantRow {
        shared: SharedWant {
            want,
            is_urgent: row.urgent != 0,
        },
        machine_id: row.machine_id,
        wanted_at: row.wanted_at,
    })
}
