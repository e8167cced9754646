//! `ugc_file_checksums`, where the schema has it. A world answers a client only for files that have a row there.

use sea_orm::sea_query::OnConflict;
use sea_orm::{ActiveValue::Set, ConnectionTrait, DbErr, EntityTrait};
use ugc_core::formats::checksum::Checksum;
use ugc_migrations::entities::file_checksum::{ActiveModel, Column, Entity};

use super::{Db, id_list, integer_at, text_at};
use crate::item::{Item, Kind};

impl Db {
    pub fn keeps_checksums(&self) -> bool {
        self.schema().has_table("ugc_file_checksums")
    }

    /// Folder id, file name and checksum of each row for those folders.
    pub async fn checksums(
        &self,
        kind: Kind,
        ids: &[i64],
    ) -> Result<Vec<(i64, String, Checksum)>, DbErr> {
        if ids.is_empty() || !self.keeps_checksums() {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT storage_id, file, md5, {} FROM ugc_file_checksums WHERE kind = {} AND storage_id IN ({})",
            self.integer("size"),
            kind as i32,
            id_list(ids)
        );
        let rows = self.rows(&sql, []).await?;
        Ok(rows
            .iter()
            .map(|row| {
                (
                    integer_at(row, 0),
                    text_at(row, 1),
                    Checksum {
                        md5: text_at(row, 2),
                        size: integer_at(row, 3) as u64,
                    },
                )
            })
            .collect())
    }

    pub async fn store_checksums(
        &self,
        folder: Item,
        checksums: &[(&str, Checksum)],
    ) -> Result<(), DbErr> {
        self.upsert_checksums(&self.writer, folder, checksums).await
    }

    pub(super) async fn upsert_checksums(
        &self,
        connection: &impl ConnectionTrait,
        folder: Item,
        checksums: &[(&str, Checksum)],
    ) -> Result<(), DbErr> {
        for (file, checksum) in checksums.iter().filter(|_| self.keeps_checksums()) {
            let row = ActiveModel {
                kind: Set(folder.kind as i32),
                storage_id: Set(folder.id),
                file: Set((*file).into()),
                md5: Set(checksum.md5.clone()),
                size: Set(checksum.size as i64),
            };
            let replace = OnConflict::columns([Column::Kind, Column::StorageId, Column::File])
                .update_columns([Column::Md5, Column::Size])
                .to_owned();
            Entity::insert(row)
                .on_conflict(replace)
                .exec_without_returning(connection)
                .await?;
        }
        Ok(())
    }
}
