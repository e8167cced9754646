//! Our table `ugc_server_properties`: each property's sums, and whether its picture is due.

use std::collections::HashMap;

use sea_orm::sea_query::{Expr, OnConflict};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DbErr, EntityTrait, IntoActiveModel, QueryFilter, QueryTrait,
};
use ugc_migrations::entities::property_sum::{self, Column};

use super::Db;
use crate::item::Weight;
use crate::property::Sums;

/// Stands for the `property_id` of all rows that name no property.
pub const NO_PROPERTY: i64 = i64::MIN;
const ROWS_PER_WRITE: usize = 100;
/// The `drawn_key` of a property that has had no picture.
const NEVER_DRAWN: i64 = 0;

pub struct StoredSums {
    pub sums: Sums,
    /// The `picture_key` for which a picture was last begun.
    pub drawn_key: i64,
}

impl Db {
    fn has_sums(&self) -> bool {
        self.schema().has_table("ugc_server_properties")
    }

    /// How many placed models belong to no property.
    pub async fn models_without_property(&self) -> Result<i64, DbErr> {
        let sums = self.read_sums(&self.reader, Some(NO_PROPERTY)).await?;
        Ok(sums
            .get(&NO_PROPERTY)
            .map_or(0, |stored| stored.sums.models))
    }

    /// By the property's id.
    pub async fn sums(&self) -> Result<HashMap<i64, StoredSums>, DbErr> {
        self.read_sums(&self.reader, None).await
    }

    pub(super) async fn read_sums(
        &self,
        connection: &impl ConnectionTrait,
        only: Option<i64>,
    ) -> Result<HashMap<i64, StoredSums>, DbErr> {
        if !self.has_sums() {
            return Ok(HashMap::new());
        }
        let find = property_sum::Entity::find()
            .apply_if(only, |find, id| find.filter(Column::PropertyId.eq(id)));
        let rows = find.all(connection).await?;
        Ok(rows
            .iter()
            .map(|row| (row.property_id, sums_of(row)))
            .collect())
    }

    pub async fn store_sums(&self, sums: &[(i64, Sums)]) -> Result<(), DbErr> {
        if !self.has_sums() {
            return Ok(());
        }
        let mut replace = OnConflict::column(Column::PropertyId);
        replace.update_columns([
            Column::Models,
            Column::Unweighed,
            Column::Bricks,
            Column::Triangles,
            Column::DrawCalls,
            Column::DownloadBytes,
            Column::ContentsKey,
            Column::PictureKey,
        ]);
        for sums in sums.chunks(ROWS_PER_WRITE) {
            let rows = sums
                .iter()
                .map(|(id, sums)| row_of(*id, sums).into_active_model());
            let insert = property_sum::Entity::insert_many(rows).on_conflict(replace.clone());
            insert.exec_without_returning(&self.writer).await?;
        }
        Ok(())
    }

    pub async fn forget_sums(&self, property_ids: &[i64]) -> Result<(), DbErr> {
        for ids in property_ids.chunks(ROWS_PER_WRITE) {
            let delete = property_sum::Entity::delete_many();
            let delete = delete.filter(Column::PropertyId.is_in(ids.iter().copied()));
            delete.exec(&self.writer).await?;
        }
        Ok(())
    }

    /// With `None`, the property's picture is due again.
    pub async fn set_drawn_key(&self, property_id: i64, key: Option<i64>) -> Result<(), DbErr> {
        if !self.has_sums() {
            return Ok(());
        }
        let update = property_sum::Entity::update_many()
            .col_expr(Column::DrawnKey, Expr::val(key.unwrap_or(NEVER_DRAWN)))
            .filter(Column::PropertyId.eq(property_id));
        update.exec(&self.writer).await?;
        Ok(())
    }
}

fn row_of(property_id: i64, sums: &Sums) -> property_sum::Model {
    property_sum::Model {
        property_id,
        models: sums.models,
        unweighed: sums.unweighed,
        bricks: sums.weight.bricks,
        triangles: sums.weight.triangles,
        draw_calls: sums.weight.draw_calls,
        download_bytes: sums.weight.download_bytes,
        contents_key: sums.contents_key,
        picture_key: sums.picture_key,
        drawn_key: NEVER_DRAWN,
    }
}

fn sums_of(row: &property_sum::Model) -> StoredSums {
    let sums = Sums {
        models: row.models,
        unweighed: row.unweighed,
        weight: Weight {
            bricks: row.bricks,
            triangles: row.triangles,
            draw_calls: row.draw_calls,
            download_bytes: row.download_bytes,
        },
        contents_key: row.contents_key,
        picture_key: row.picture_key,
    };
    StoredSums {
        sums,
        drawn_key: row.drawn_key,
    }
}
