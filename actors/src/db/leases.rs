//! Our table `ugc_server_leases`, which has a row for each job that is running, or that was running
//! when its server died.

use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, ConnectionTrait, DbErr, EntityTrait, QueryFilter, SqlErr};
use ugc_migrations::entities::lease;

use super::Db;
use crate::item::{Item, Kind};

#[derive(Clone, Copy, Debug)]
pub struct Lease {
    pub item: Item,
    /// The id of the server that holds it.
    pub owner: i64,
    /// Whether no other job ran beside this one.
    pub ran_alone: bool,
}

impl Lease {
    /// `None` for a kind that only a later version of this server knows.
    fn from_row(row: lease::Model) -> Option<Self> {
        Some(Self {
            item: Kind::numbered(row.kind)?.item(row.item_id),
            owner: row.owner,
            ran_alone: row.alone != 0,
        })
    }

    /// Returns `false` if another server was quicker.
    pub(super) async fn take(&self, connection: &impl ConnectionTrait) -> Result<bool, DbErr> {
        let row = lease::ActiveModel {
            kind: Set(self.item.kind.number()),
            item_id: Set(self.item.id),
            owner: Set(self.owner),
            alone: Set(self.ran_alone.into()),
        };
        let insert = lease::Entity::insert(row);
        match insert.exec_without_returning(connection).await {
            Ok(_) => Ok(true),
            Err(error) => match error.sql_err() {
                Some(SqlErr::UniqueConstraintViolation(_)) => Ok(false),
                _ => Err(error),
            },
        }
    }

    /// Returns `false` if its owner no longer held it.
    pub(super) async fn release(&self, connection: &impl ConnectionTrait) -> Result<bool, DbErr> {
        let deleted = lease::Entity::delete_by_id(primary_key(self.item))
            .filter(lease::Column::Owner.eq(self.owner))
            .exec(connection)
            .await?;
        Ok(deleted.rows_affected > 0)
    }
}

impl Db {
    pub async fn leases(&self) -> Result<Vec<Lease>, DbErr> {
        let rows = lease::Entity::find().all(&self.reader).await?;
        Ok(rows.into_iter().filter_map(Lease::from_row).collect())
    }

    pub async fn lease(&self, item: Item) -> Result<Option<Lease>, DbErr> {
        let query = lease::Entity::find_by_id(primary_key(item));
        let row = query.one(&self.reader).await?;
        Ok(row.and_then(Lease::from_row))
    }
}

fn primary_key(item: Item) -> (i32, i64) {
    (item.kind.number(), item.id)
}
