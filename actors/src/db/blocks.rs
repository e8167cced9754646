//! Our table `ugc_server_blocks`, the database's copy of the list of blocked models.

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::OnConflict;
use sea_orm::{DbErr, EntityTrait};
use ugc_migrations::entities::block;

use super::Db;
use crate::storage::{Block, BlockList};

impl Db {
    /// `None` while the table is missing.
    pub async fn blocks(&self) -> Result<Option<BlockList>, DbErr> {
        if !self.schema().has_table("ugc_server_blocks") {
            return Ok(None);
        }
        let mut list = BlockList::new();
        for row in block::Entity::find().all(&self.reader).await? {
            let block = Block {
                changed_at: row.changed_at,
                is_blocked: row.blocked != 0,
            };
            list.insert(row.model_id, block);
        }
        Ok(Some(list))
    }

    pub async fn store_blocks(&self, list: &BlockList) -> Result<(), DbErr> {
        let mut replace = OnConflict::column(block::Column::ModelId);
        replace.update_columns([block::Column::Blocked, block::Column::ChangedAt]);
        for (&model_id, block) in list {
            let row = block::ActiveModel {
                model_id: Set(model_id),
                blocked: Set(block.is_blocked.into()),
                changed_at: Set(block.changed_at),
            };
            let insert = block::Entity::insert(row).on_conflict(replace.clone());
            insert.exec_without_returning(&self.writer).await?;
        }
        Ok(())
    }
}
