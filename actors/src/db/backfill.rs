//! Columns that DLU's migrations added after a row was made, and that we fill in afterwards.

use sea_orm::DbErr;
use sea_orm::sea_query::{Condition, ExprTrait};

use super::Db;
use super::results::with_counts;
use super::table::{Changes, Column};
use crate::item::{Kind, ModelCounts, State};

/// DLU's `combination_id` for a build without usable modules; 0 means not yet worked out.
const NO_COMBINATION: i64 = -1;

impl Db {
    /// Those of the models whose counts are unset, where the schema has counts.
    pub async fn models_lacking_counts(&self, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
        let columns = [
            Column::BrickCount,
            Column::TriangleCount,
            Column::TriangleCountBefore,
        ];
        self.ids_with_a_zero_in(Kind::Model, ids, &columns).await
    }

    pub async fn set_counts(&self, model_id: i64, counts: ModelCounts) -> Result<(), DbErr> {
        let changes = with_counts(Changes::default(), counts);
        let is_done = Condition::all().add(self.table(Kind::Model).is_in_state(State::Done));
        self.update_rows(Kind::Model, &[model_id], &changes, is_done)
            .await?;
        Ok(())
    }

    /// Those of the builds whose combination nobody has worked out, where the schema keeps it.
    pub async fn builds_lacking_combination(&self, ids: &[i64]) -> Result<Vec<i64>, DbErr> {
        self.ids_with_a_zero_in(Kind::Modular, ids, &[Column::CombinationId])
            .await
    }

    /// `combination_id` is `None` for a build without usable modules.
    pub async fn set_combination(
        &self,
        build_id: i64,
        combination_id: Option<i64>,
    ) -> Result<(), DbErr> {
        let stored_id = combination_id.unwrap_or(NO_COMBINATION);
        let changes = Changes::default().set(Column::CombinationId, stored_id);
        self.update_rows(Kind::Modular, &[build_id], &changes, Condition::all())
            .await?;
        Ok(())
    }

    async fn ids_with_a_zero_in(
        &self,
        kind: Kind,
        ids: &[i64],
        columns: &[Column],
    ) -> Result<Vec<i64>, DbErr> {
        let table = self.table(kind);
        let mut has_a_zero = Condition::any();
        for &column in columns {
            if table.has(column) {
                has_a_zero = has_a_zero.add(table.column(column).eq(0));
            }
        }
        if has_a_zero.is_empty() {
            return Ok(Vec::new());
        }
        let mut query = table.select_ids();
        query.cond_where(
            Condition::all()
                .add(table.has_id_among(ids))
                .add(has_a_zero),
        );
        self.select_ids(&query).await
    }
}
