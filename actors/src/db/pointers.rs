//! Our tables `ugc_server_pointers` and `ugc_server_store`: which record in the object store counts
//! for each folder.
//!
//! A change takes the next number from the one row of the second table, which stays locked until the
//! change is committed. So changes become visible in the order of their numbers, and a machine that
//! asks for all after the last one that it knows misses none.

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict, Query};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, FromQueryResult,
    QueryFilter, QueryOrder, QuerySelect,
};
use ugc_migrations::entities::{pointer, store};

use super::{Db, in_time};
use crate::digest::Digest;
use crate::item::{FileChecksum, Folder};
use crate::platform::random;
use crate::store::{Identity, NewVersion, Pointer, Pointers};

const ONLY_ROW: i32 = 1;
const ROWS_PER_READ: u64 = 2000;

#[derive(Clone, Copy, Default, FromQueryResult)]
pub struct StoreState {
    database_id: i64,
    store_id: i64,
    pub last_change: i64,
    /// The database's clock.
    pub now: i64,
}

impl StoreState {
    pub fn identity(self) -> Identity {
        Identity {
            database: self.database_id,
            store: self.store_id,
        }
    }
}

/// A new version of a folder that no lease protects.
pub struct Publication {
    pub version: NewVersion,
    /// The folder's last change when the work on this version began. If there has been another
    /// since, this version is the older, however late it comes.
    pub follows_change: i64,
    pub checksums: Vec<FileChecksum>,
}

/// Reading.
impl Db {
    /// All zeros before any machine has used a store.
    pub async fn store_state(&self) -> Result<StoreState, DbErr> {
        if !self.has_tables_for_store() {
            return Ok(StoreState::default());
        }
        let state = self.store_state_on(&self.reader).await?;
        Ok(state.unwrap_or_default())
    }

    async fn store_state_on(
        &self,
        connection: &impl ConnectionTrait,
    ) -> Result<Option<StoreState>, DbErr> {
        use store::Column::{DatabaseId, LastChange, StoreId};

        let mut query = Query::select();
        query
            .from(store::Entity)
            .columns([DatabaseId, StoreId, LastChange])
            .expr_as(self.now(), "now");
        let row = connection.query_one(&query).await?;
        row.map(|row| StoreState::from_query_result(&row, ""))
            .transpose()
    }

    /// The next few of the changes from `after` on, up to `last`. Returns the number of the change
    /// up to which they are complete, too.
    pub async fn pointers_between(
        &self,
        after: i64,
        last: i64,
    ) -> Result<(Vec<(Folder, Pointer)>, i64), DbErr> {
        let rows = pointer::Entity::find()
            .filter(pointer::Column::ChangeNumber.between(after + 1, last))
            .order_by_asc(pointer::Column::ChangeNumber)
            .limit(ROWS_PER_READ)
            .all(&self.reader)
            .await?;
        let reached = match rows.last() {
            Some(row) if rows.len() as u64 == ROWS_PER_READ => row.change_number,
            _ => last,
        };
        Ok((rows.into_iter().filter_map(from_row).collect(), reached))
    }

    /// For a command, which does not follow later changes.
    pub async fn all_pointers(&self) -> Result<Pointers, DbErr> {
        let mut pointers = Pointers::default();
        loop {
            // A folder that changes meanwhile moves to the end.
            let state = in_time(self.store_state()).await?;
            pointers.identity = state.identity();
            pointers.database_time = state.now;
            if pointers.last_change >= state.last_change {
                return Ok(pointers);
            }
            let read = self.pointers_between(pointers.last_change, state.last_change);
            let (changed, reached) = in_time(read).await?;
            pointers.by_folder.extend(changed);
            pointers.last_change = reached;
        }
    }
}

/// `None` for a kind that only a later version of this server knows.
fn from_row(row: pointer::Model) -> Option<(Folder, Pointer)> {
    let pointer = Pointer {
        record: Digest::parse(&row.record),
        change: row.change_number,
        mesh_change: row.mesh_change,
        changed_at: row.changed_at,
        summary: row.summary.into(),
    };
    Some((Folder::on_shelf(row.kind, row.folder_id)?, pointer))
}

/// Tying the database to a store.
impl Db {
    /// Gives the database its id, unless it has one.
    pub async fn identify(&self) -> Result<Identity, DbErr> {
        let row = store::ActiveModel {
            id: Set(ONLY_ROW),
            database_id: Set(random::id()),
            store_id: Set(0),
            last_change: Set(0),
        };
        let mut keep = OnConflict::column(store::Column::Id);
        keep.update_column(store::Column::Id);
        let insert = store::Entity::insert(row).on_conflict(keep);
        insert.exec_without_returning(&self.writer).await?;
        Ok(self.store_state().await?.identity())
    }

    /// Does nothing if another machine was quicker.
    pub async fn accept_store(&self, offered: Identity) -> Result<(), DbErr> {
        store::Entity::update_many()
            .col_expr(store::Column::StoreId, Expr::value(offered.store))
            .filter(store::Column::StoreId.eq(0))
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    /// Forgets all that the last store held.
    pub async fn replace_store(&self, new: Identity) -> Result<(), DbErr> {
        let transaction = self.begin().await?;
        store::Entity::update_many()
            .col_expr(store::Column::StoreId, Expr::value(new.store))
            .exec(&transaction)
            .await?;
        pointer::Entity::delete_many().exec(&transaction).await?;
        transaction.commit().await
    }
}

/// Changing.
impl Db {
    /// A dump that is restored table by table, while machines work, can leave the counter behind.
    pub async fn mend_change_counter(&self) -> Result<(), DbErr> {
        let latest = pointer::Entity::find().order_by_desc(pointer::Column::ChangeNumber);
        let Some(latest) = latest.one(&self.reader).await? else {
            return Ok(());
        };
        store::Entity::update_many()
            .col_expr(store::Column::LastChange, Expr::value(latest.change_number))
            .filter(store::Column::LastChange.lt(latest.change_number))
            .exec(&self.writer)
            .await?;
        Ok(())
    }

    /// Returns `false` if the folder has had a later version meanwhile.
    pub async fn publish(&self, publication: &Publication) -> Result<bool, DbErr> {
        let version = &publication.version;
        let transaction = self.begin().await?;
        let mut row = self.next_row_of(&transaction, version.folder).await?;
        if row.last_change != publication.follows_change {
            // It may be this very version, if the answer to an earlier try was lost.
            return Ok(row.next.record == version.record.to_string());
        }
        row.point_to(version);
        row.write(&transaction).await?;
        if let Some(folder) = version.folder.item() {
            self.upsert_checksums(&transaction, folder, &publication.checksums)
                .await?;
        }
        transaction.commit().await?;
        Ok(true)
    }

    /// For the holder of the model's lease, within the transaction that has made sure of that.
    pub(super) async fn publish_model(
        &self,
        transaction: &DatabaseTransaction,
        version: &NewVersion,
        has_new_mesh: bool,
    ) -> Result<(), DbErr> {
        let mut row = self.next_row_of(transaction, version.folder).await?;
        row.point_to(version);
        if has_new_mesh {
            row.next.mesh_change = row.next.change_number;
        }
        row.write(transaction).await
    }

    /// Deletes a folder for all machines: whichever version it has, or only that one.
    pub async fn withdraw(&self, folder: Folder, only: Option<Digest>) -> Result<(), DbErr> {
        let transaction = self.begin().await?;
        self.withdraw_within(&transaction, folder, only).await?;
        transaction.commit().await
    }

    pub(super) async fn withdraw_within(
        &self,
        transaction: &DatabaseTransaction,
        folder: Folder,
        only: Option<Digest>,
    ) -> Result<(), DbErr> {
        let mut row = self.next_row_of(transaction, folder).await?;
        let record = Digest::parse(&row.next.record);
        // One that the store has never had may still lie in some machine's output folder.
        let is_deleted = record.is_none() && row.last_change > 0;
        if is_deleted || only.is_some_and(|only| record != Some(only)) {
            return Ok(());
        }
        row.next.record.clear();
        row.next.summary.clear();
        row.write(transaction).await
    }

    /// No other machine changes any pointer until the transaction ends.
    async fn next_row_of(
        &self,
        transaction: &DatabaseTransaction,
        folder: Folder,
    ) -> Result<NextRow, DbErr> {
        let last_change = store::Column::LastChange;
        store::Entity::update_many()
            .col_expr(last_change, Expr::col(last_change).add(1))
            .exec(transaction)
            .await?;
        let Some(state) = self.store_state_on(transaction).await? else {
            return Err(DbErr::Custom("ugc_server_store has lost its row".into()));
        };
        let (kind, folder_id) = (folder.shelf_number(), folder.id());
        let query = pointer::Entity::find_by_id((kind, folder_id)).lock_exclusive();
        let present = query.one(transaction).await?.unwrap_or(pointer::Model {
            kind,
            folder_id,
            record: String::new(),
            change_number: 0,
            mesh_change: 0,
            changed_at: 0,
            summary: Vec::new(),
        });
        Ok(NextRow {
            last_change: present.change_number,
            next: pointer::Model {
                change_number: state.last_change,
                changed_at: state.now,
                ..present
            },
        })
    }
}

/// A folder's row as it is, but with the number and the time of a new change.
struct NextRow {
    /// 0 if the folder has no row yet.
    last_change: i64,
    next: pointer::Model,
}

impl NextRow {
    fn point_to(&mut self, version: &NewVersion) {
        self.next.record = version.record.to_string();
        self.next.summary = version.summary.clone();
    }

    async fn write(self, transaction: &DatabaseTransaction) -> Result<(), DbErr> {
        use pointer::Column::{
            ChangeNumber, ChangedAt, FolderId, Kind, MeshChange, Record, Summary,
        };

        let mut replace = OnConflict::columns([Kind, FolderId]);
        replace.update_columns([Record, ChangeNumber, MeshChange, ChangedAt, Summary]);
        let row = pointer::ActiveModel::from(self.next);
        let upsert = pointer::Entity::insert(row).on_conflict(replace);
        upsert.exec_without_returning(transaction).await?;
        Ok(())
    }
}
