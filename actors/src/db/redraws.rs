//! Our table `ugc_server_redraws`, in which the console and `remake` ask for icons to be drawn
//! again. The requests outlast a restart, and reach a server that the asker cannot talk to.

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{DbErr, EntityTrait, PaginatorTrait, QuerySelect};
use ugc_migrations::entities::redraw;

use super::{Db, in_time};
use crate::item::{Item, Kind, unix_now};

const ROWS_PER_WRITE: usize = 200;

impl Db {
    pub fn has_table_of_redraws(&self) -> bool {
        self.schema().has_table("ugc_server_redraws")
    }

    pub async fn request_redraws(&self, folders: &[Item]) -> Result<(), DbErr> {
        let mut renew = OnConflict::columns([redraw::Column::Kind, redraw::Column::FolderId]);
        renew.update_column(redraw::Column::RequestedAt);
        for folders in folders.chunks(ROWS_PER_WRITE) {
            let rows = folders.iter().map(|folder| redraw::ActiveModel {
                kind: Set(folder.kind.number()),
                folder_id: Set(folder.id),
                requested_at: Set(unix_now()),
            });
            let insert = redraw::Entity::insert_many(rows).on_conflict(renew.clone());
            in_time(insert.exec_without_returning(&self.writer)).await?;
        }
        Ok(())
    }

    /// The folders that are asked for: all, or so many of them.
    pub async fn redraws(&self, limit: Option<u64>) -> Result<Vec<Item>, DbErr> {
        if !self.has_table_of_redraws() {
            return Ok(Vec::new());
        }
        let rows = redraw::Entity::find()
            .limit(limit)
            .all(&self.reader)
            .await?;
        let folder = |row: redraw::Model| Some(Kind::numbered(row.kind)?.item(row.folder_id));
        Ok(rows.into_iter().filter_map(folder).collect())
    }

    pub(super) async fn count_redraws(&self) -> Result<u64, DbErr> {
        if !self.has_table_of_redraws() {
            return Ok(0);
        }
        redraw::Entity::find().count(&self.reader).await
    }

    /// Returns whether there was such a request.
    pub async fn forget_redraw(&self, folder: Item) -> Result<bool, DbErr> {
        if !self.has_table_of_redraws() {
            return Ok(false);
        }
        let delete = redraw::Entity::delete_by_id((folder.kind.number(), folder.id));
        Ok(delete.exec(&self.writer).await?.rows_affected > 0)
    }
}
