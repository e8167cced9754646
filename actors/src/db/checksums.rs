//! `ugc_file_checksums`, where the schema has it. A world tells a client only about files that have
//! a row there.

use std::collections::HashMap;

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{OnConflict, Query};
use sea_orm::{ColumnTrait, ConnectionTrait, DbErr, EntityTrait, FromQueryResult};
use ugc_core::formats::checksum::Checksum;
use ugc_migrations::entities::file_checksum::{ActiveModel, Column, Entity};

use super::Db;
use super::optional::OptionalUse;
use super::table::cast_to_integer;
use super::values::Text;
use crate::item::{FileChecksum, Item, Kind};

impl Db {
    pub fn keeps_checksums(&self) -> bool {
        self.schema().has_table("ugc_file_checksums")
    }

    /// What the table has for these folders, by the folder's id. `None` without a usable table.
    pub async fn checksums(
        &self,
        kind: Kind,
        folder_ids: &[i64],
    ) -> Result<Option<HashMap<i64, Vec<FileChecksum>>>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            storage_id: i64,
            file: Text,
            md5: Text,
            size: i64,
        }

        if !self.keeps_checksums() {
            return Ok(None);
        }
        let backend = self.reader.get_database_backend();
        let mut query = Query::select();
        query
            .from(Entity)
            .expr_as(Column::StorageId.into_expr(), "storage_id")
            .expr_as(Column::File.into_expr(), "file")
            .expr_as(Column::Md5.into_expr(), "md5")
            .expr_as(cast_to_integer(Column::Size.into_expr(), backend), "size")
            .and_where(Column::Kind.eq(kind.number()))
            .and_where(Column::StorageId.is_in(folder_ids.iter().copied()));
        let rows = self.select::<Row>(&query).await;
        let Some(rows) = self.unless_broken(OptionalUse::ReadChecksums, rows)? else {
            return Ok(None);
        };
        let mut by_folder: HashMap<i64, Vec<FileChecksum>> = HashMap::new();
        for row in rows {
            let checksum = FileChecksum {
                file: row.file.0,
                checksum: Checksum {
                    md5: row.md5.0,
                    size: row.size as u64,
                },
            };
            by_folder.entry(row.storage_id).or_default().push(checksum);
        }
        Ok(Some(by_folder))
    }

    pub async fn store_checksums(
        &self,
        folder: Item,
        checksums: &[FileChecksum],
    ) -> Result<(), DbErr> {
        self.upsert_checksums(&self.writer, folder, checksums).await
    }

    pub(super) async fn upsert_checksums(
        &self,
        connection: &impl ConnectionTrait,
        folder: Item,
        checksums: &[FileChecksum],
    ) -> Result<(), DbErr> {
        if !self.keeps_checksums() {
            return Ok(());
        }
        let mut replace = OnConflict::columns([Column::Kind, Column::StorageId, Column::File]);
        replace.update_columns([Column::Md5, Column::Size]);
        for FileChecksum { file, checksum } in checksums {
            let row = ActiveModel {
                kind: Set(folder.kind.number()),
                storage_id: Set(folder.id),
                file: Set(file.clone()),
                md5: Set(checksum.md5.clone()),
                size: Set(checksum.size as i64),
            };
            let upsert = Entity::insert(row).on_conflict(replace.clone());
            let written = upsert.exec_without_returning(connection).await;
            self.unless_broken(OptionalUse::WriteChecksums, written)?;
        }
        Ok(())
    }
}
