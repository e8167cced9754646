//! Our table `ugc_server_weights`: what each model costs a player's machine.

use std::collections::{HashMap, HashSet};

use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Asterisk, Expr, ExprTrait, OnConflict, Order, Query};
use sea_orm::{ColumnTrait, ConnectionTrait, DbErr, EntityTrait, FromQueryResult, QueryFilter};
use serde::Deserialize;
use ugc_migrations::entities::weight;
use utoipa::ToSchema;

use super::results::storable_error;
use super::values::Text;
use super::{Column, Db};
use crate::item::{Folder, Kind, Weighed, Weight};

pub(super) const WEIGHTS: &str = "ugc_server_weights";
// Values of its column `kind`.
pub(super) const BRICK_BUILT: i32 = 0;
pub(super) const PREBUILT: i32 = 2;

/// One of the figures of a [`Weight`].
#[derive(Clone, Copy, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub enum Measure {
    Bricks,
    #[default]
    Triangles,
    DrawCalls,
    DownloadBytes,
}

impl Measure {
    pub fn of(self, weight: Weight) -> i64 {
        match self {
            Self::Bricks => weight.bricks,
            Self::Triangles => weight.triangles,
            Self::DrawCalls => weight.draw_calls,
            Self::DownloadBytes => weight.download_bytes,
        }
    }

    fn column(self) -> weight::Column {
        match self {
            Self::Bricks => weight::Column::Bricks,
            Self::Triangles => weight::Column::Triangles,
            Self::DrawCalls => weight::Column::DrawCalls,
            Self::DownloadBytes => weight::Column::DownloadBytes,
        }
    }
}

pub struct HeavyModel {
    pub id: i64,
    /// Empty if the character is gone.
    pub owner_name: String,
    pub weight: Weight,
    /// `None` if it is not placed.
    pub property_id: Option<i64>,
}

impl Db {
    pub(super) fn has_weights(&self) -> bool {
        self.schema().has_table(WEIGHTS)
    }

    /// The weight of a brick-built or prebuilt model, or why a prebuilt one has none.
    pub async fn store_weight(
        &self,
        folder: Folder,
        weighed: Result<Weighed, &str>,
    ) -> Result<(), DbErr> {
        self.upsert_weight(&self.writer, folder, weighed).await
    }

    pub(super) async fn upsert_weight(
        &self,
        connection: &impl ConnectionTrait,
        folder: Folder,
        weighed: Result<Weighed, &str>,
    ) -> Result<(), DbErr> {
        if !self.has_weights() {
            return Ok(());
        }
        let weight = weighed.map(|weighed| weighed.weight).unwrap_or_default();
        let row = weight::ActiveModel {
            kind: Set(kind_of(folder)),
            item_id: Set(folder.id()),
            bricks: Set(weight.bricks),
            triangles: Set(weight.triangles),
            draw_calls: Set(weight.draw_calls),
            download_bytes: Set(weight.download_bytes),
            made_at: Set(weighed.map_or(0, |weighed| weighed.made_at)),
            problem: Set(storable_error(weighed.err().unwrap_or_default())),
        };
        let mut replace = OnConflict::columns([weight::Column::Kind, weight::Column::ItemId]);
        replace.update_columns([
            weight::Column::Bricks,
            weight::Column::Triangles,
            weight::Column::DrawCalls,
            weight::Column::DownloadBytes,
            weight::Column::MadeAt,
            weight::Column::Problem,
        ]);
        let insert = weight::Entity::insert(row).on_conflict(replace);
        insert.exec_without_returning(connection).await?;
        Ok(())
    }

    /// `None` if the model has never been made.
    pub async fn weight(&self, folder: Folder) -> Result<Option<Weight>, DbErr> {
        if !self.has_weights() {
            return Ok(None);
        }
        let find = weight::Entity::find_by_id((kind_of(folder), folder.id()));
        let row = find.one(&self.reader).await?;
        Ok(row.filter(|row| row.made_at != 0).as_ref().map(weight_of))
    }

    pub async fn models_lacking_weight(&self, ids: &[i64]) -> Result<HashSet<i64>, DbErr> {
        if !self.has_weights() {
            return Ok(HashSet::new());
        }
        let mut lacking: HashSet<i64> = ids.iter().copied().collect();
        let find = weight::Entity::find()
            .filter(weight::Column::Kind.eq(BRICK_BUILT))
            .filter(weight::Column::ItemId.is_in(ids.iter().copied()));
        for row in find.all(&self.reader).await? {
            lacking.remove(&row.item_id);
        }
        Ok(lacking)
    }

    /// Why prebuilt models could not be made, by LOT.
    pub async fn prebuilt_problems(&self) -> Result<HashMap<i64, String>, DbErr> {
        if !self.has_weights() {
            return Ok(HashMap::new());
        }
        let find = weight::Entity::find()
            .filter(weight::Column::Kind.eq(PREBUILT))
            .filter(weight::Column::MadeAt.eq(0));
        let rows = find.all(&self.reader).await?;
        Ok(rows
            .into_iter()
            .map(|row| (row.item_id, row.problem))
            .collect())
    }

    /// Of the brick-built models whose rows exist, heaviest first.
    pub async fn heaviest_models(
        &self,
        measure: Measure,
        limit: usize,
    ) -> Result<Vec<HeavyModel>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            #[sea_orm(nested)]
            weight: weight::Model,
            owner_name: Text,
        }

        if !self.has_weights() {
            return Ok(Vec::new());
        }
        let models = self.table(Kind::Model);
        let is_of_the_model = models
            .column(Column::Id)
            .equals((WEIGHTS, weight::Column::ItemId));
        let mut query = models.select();
        query
            .expr(Expr::col((WEIGHTS, Asterisk)))
            .expr_as(self.owner_name(&models), "owner_name")
            .inner_join(WEIGHTS, is_of_the_model)
            .and_where(weight::Column::Kind.eq(BRICK_BUILT))
            .order_by((WEIGHTS, measure.column()), Order::Desc)
            .order_by((WEIGHTS, weight::Column::ItemId), Order::Desc)
            .limit(limit as u64);
        let rows = self.select::<Row>(&query).await?;
        let ids = rows.iter().map(|row| row.weight.item_id).collect();
        let property_ids = self.properties_of(ids).await?;
        let heavy = |row: Row| HeavyModel {
            id: row.weight.item_id,
            owner_name: row.owner_name.0,
            weight: weight_of(&row.weight),
            property_id: property_ids.get(&row.weight.item_id).copied(),
        };
        Ok(rows.into_iter().map(heavy).collect())
    }

    /// Deletes some of the weights of models whose rows are gone. Returns whether there were any.
    pub async fn forget_some_weights_without_rows(&self) -> Result<bool, DbErr> {
        const ROWS_PER_WRITE: u64 = 500;
        if !self.has_weights() {
            return Ok(false);
        }
        let models = self.table(Kind::Model);
        let mut its_row = models.select_ids();
        its_row.and_where(
            models
                .column(Column::Id)
                .equals((WEIGHTS, weight::Column::ItemId)),
        );
        let mut query = Query::select();
        query
            .from(WEIGHTS)
            .expr_as(Expr::col(weight::Column::ItemId), "id")
            .and_where(weight::Column::Kind.eq(BRICK_BUILT))
            .and_where(Expr::exists(its_row).not())
            .limit(ROWS_PER_WRITE);
        let ids = self.select_ids(&query).await?;
        if ids.is_empty() {
            return Ok(false);
        }
        let delete = weight::Entity::delete_many()
            .filter(weight::Column::Kind.eq(BRICK_BUILT))
            .filter(weight::Column::ItemId.is_in(ids));
        delete.exec(&self.writer).await?;
        Ok(true)
    }
}

fn kind_of(folder: Folder) -> i32 {
    match folder {
        Folder::Prebuilt(_) => PREBUILT,
        _ => BRICK_BUILT,
    }
}

fn weight_of(row: &weight::Model) -> Weight {
    Weight {
        bricks: row.bricks,
        triangles: row.triangles,
        draw_calls: row.draw_calls,
        download_bytes: row.download_bytes,
    }
}
