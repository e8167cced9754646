//! Reading DLU's tables `properties` and `properties_contents`.
//!
//! We add no index to the second, so on SQLite a query by property or by model reads all of it.

use std::collections::{BTreeSet, HashMap};

use sea_orm::sea_query::{Expr, ExprTrait, Order, Query, SelectStatement};
use sea_orm::{ConnectionTrait, DbBackend, DbErr, FromQueryResult};
use ugc_core::property::SavedPose;

use super::Db;
use super::values::Text;
use super::weights::{BRICK_BUILT, PREBUILT, WEIGHTS};
use crate::item::{Kind, Owner, State, Weighed, Weight};
use crate::property::{Contents, MAX_PLACED, Naming, Placed, Privacy, Property};

pub(super) const PROPERTIES: &str = "properties";
const CONTENTS: &str = "properties_contents";
const CHARACTERS: &str = "charinfo";
const ACCOUNTS: &str = "accounts";
const POSE_COLUMNS: [&str; 7] = ["x", "y", "z", "rx", "ry", "rz", "rw"];
const WEIGHT_COLUMNS: [&str; 5] = [
    "bricks",
    "triangles",
    "draw_calls",
    "download_bytes",
    "made_at",
];
/// A model's page names no more.
const MAX_PLACINGS: u64 = 20;

/// Where a brick-built model stands.
pub struct Placing {
    pub placed: Placed,
    /// `None` if it was saved where there is no property, or if that is gone.
    pub property: Option<Property>,
}

#[derive(FromQueryResult)]
struct PropertyRow {
    id: i64,
    name: Text,
    description: Text,
    owner_id: Owner,
    owner_name: Text,
    account_name: Text,
    zone_id: i64,
    clone_id: Option<i64>,
    privacy_option: i64,
    mod_approved: i64,
    rejection_reason: Text,
    last_updated: i64,
}

#[derive(FromQueryResult)]
struct PlacedRow {
    id: i64,
    property_id: i64,
    lot: i64,
    ugc_id: Option<i64>,
    // SQLite stores a NaN as null.
    x: Option<f64>,
    y: Option<f64>,
    z: Option<f64>,
    rx: Option<f64>,
    ry: Option<f64>,
    rz: Option<f64>,
    rw: Option<f64>,
    bricks: Option<i64>,
    triangles: Option<i64>,
    draw_calls: Option<i64>,
    download_bytes: Option<i64>,
    made_at: Option<i64>,
}

impl Db {
    /// Without them, the other queries here find nothing.
    pub fn has_property_tables(&self) -> bool {
        let schema = self.schema();
        schema.has_table(PROPERTIES) && schema.has_table(CONTENTS)
    }

    /// All of them, by ascending id.
    pub async fn properties(&self) -> Result<Vec<Property>, DbErr> {
        self.read_properties(&self.reader, None).await
    }

    pub async fn property_ids(&self) -> Result<Vec<i64>, DbErr> {
        if !self.has_property_tables() {
            return Ok(Vec::new());
        }
        let mut query = Query::select();
        query
            .from(PROPERTIES)
            .expr_as(self.integer(PROPERTIES, "id"), "id");
        self.select_ids(&query).await
    }

    pub async fn property(&self, id: i64) -> Result<Option<Property>, DbErr> {
        Ok(self.read_properties(&self.reader, Some(id)).await?.pop())
    }

    pub(super) async fn read_properties(
        &self,
        connection: &impl ConnectionTrait,
        only: Option<i64>,
    ) -> Result<Vec<Property>, DbErr> {
        if !self.has_property_tables() {
            return Ok(Vec::new());
        }
        let mut query = self.select_properties();
        query.and_where_option(only.map(|id| Expr::col((PROPERTIES, "id")).eq(id)));
        let rows: Vec<PropertyRow> = Self::select_readable_on(connection, &query).await?;
        let mut approvals = self.read_approvals(connection, only).await?;
        let sums = self.read_sums(connection, only).await?;
        let property = |row: PropertyRow| Property {
            id: row.id,
            naming: Naming {
                name: row.name.0,
                description: row.description.0,
            },
            owner: row.owner_id,
            owner_name: row.owner_name.0,
            account_name: row.account_name.0,
            zone: row.zone_id,
            clone: row.clone_id,
            privacy: Privacy::numbered(row.privacy_option),
            is_approved: row.mod_approved != 0,
            rejection_reason: row.rejection_reason.0,
            last_updated: row.last_updated,
            approved_as: approvals.remove(&row.id),
            sums: sums.get(&row.id).map(|stored| stored.sums),
        };
        Ok(rows.into_iter().map(property).collect())
    }

    fn select_properties(&self) -> SelectStatement {
        let mut query = Query::select();
        query
            .from(PROPERTIES)
            .order_by((PROPERTIES, "id"), Order::Asc);
        for name in ["name", "description", "rejection_reason"] {
            query.expr_as(Expr::col((PROPERTIES, name)), name);
        }
        for name in [
            "id",
            "owner_id",
            "zone_id",
            "clone_id",
            "privacy_option",
            "mod_approved",
            "last_updated",
        ] {
            query.expr_as(self.integer(PROPERTIES, name), name);
        }

        let mut owner_name = Expr::null();
        let mut account_name = Expr::null();
        if self.has_character_names() {
            let owns_it = Expr::col((CHARACTERS, "id")).equals((PROPERTIES, "owner_id"));
            query.left_join(CHARACTERS, owns_it);
            owner_name = Expr::col((CHARACTERS, "name"));
            if self.schema().has_column(ACCOUNTS, "name") {
                let plays_it = Expr::col((ACCOUNTS, "id")).equals((CHARACTERS, "account_id"));
                query.left_join(ACCOUNTS, plays_it);
                account_name = Expr::col((ACCOUNTS, "name"));
            }
        }
        query
            .expr_as(owner_name, "owner_name")
            .expr_as(account_name, "account_name");
        query
    }

    /// `None` if there is no such property.
    pub async fn contents(&self, id: i64) -> Result<Option<Contents>, DbErr> {
        let Some(mut contents) = self.read_bare_contents(&self.reader, id).await? else {
            return Ok(None);
        };
        contents.states = self.look_up_models(&mut contents.placed).await?;
        contents.problems = self.prebuilt_problems().await?;
        Ok(Some(contents))
    }

    /// Marks the rows whose brick-built model is gone, and returns the states of the others.
    pub async fn look_up_models(&self, rows: &mut [Placed]) -> Result<HashMap<i64, State>, DbErr> {
        let ids: BTreeSet<i64> = rows.iter().filter_map(Placed::model_id).collect();
        let mut states = HashMap::new();
        for row in self.states(Kind::Model, &Vec::from_iter(ids)).await? {
            states.insert(row.item.id, row.state);
        }
        for placed in rows {
            placed.is_model_gone = placed
                .model_id()
                .is_some_and(|id| !states.contains_key(&id));
        }
        Ok(states)
    }

    /// Without the states and problems of its models.
    pub(super) async fn read_bare_contents(
        &self,
        connection: &impl ConnectionTrait,
        id: i64,
    ) -> Result<Option<Contents>, DbErr> {
        let Some(property) = self.read_properties(connection, Some(id)).await?.pop() else {
            return Ok(None);
        };
        let is_on_it = Expr::col((CONTENTS, "property_id")).eq(id);
        let mut placed = self
            .read_placed(connection, is_on_it, MAX_PLACED as u64 + 1)
            .await?;
        let is_cut_short = placed.len() > MAX_PLACED;
        placed.truncate(MAX_PLACED);
        Ok(Some(Contents {
            property,
            placed,
            is_cut_short,
            states: HashMap::new(),
            problems: HashMap::new(),
        }))
    }

    /// The next rows with ids above `after`: of these properties, or of all.
    pub async fn placed_after(
        &self,
        after: i64,
        property_ids: Option<&[i64]>,
        limit: u64,
    ) -> Result<Vec<Placed>, DbErr> {
        let mut condition = Expr::col((CONTENTS, "id")).gt(after);
        if let Some(ids) = property_ids {
            condition = condition.and(Expr::col((CONTENTS, "property_id")).is_in(ids.to_vec()));
        }
        self.read_placed(&self.reader, condition, limit).await
    }

    pub async fn placings(&self, model_id: i64) -> Result<Vec<Placing>, DbErr> {
        let is_of_it = Expr::col((CONTENTS, "ugc_id")).eq(model_id);
        let mut placings = Vec::new();
        for placed in self
            .read_placed(&self.reader, is_of_it, MAX_PLACINGS)
            .await?
        {
            let property = self.property(placed.property_id).await?;
            placings.push(Placing { placed, property });
        }
        Ok(placings)
    }

    /// By the id of each of these models that is placed, the id of a property that it stands on.
    pub(super) async fn properties_of(
        &self,
        model_ids: Vec<i64>,
    ) -> Result<HashMap<i64, i64>, DbErr> {
        let is_of_one = Expr::col((CONTENTS, "ugc_id")).is_in(model_ids);
        let rows = self
            .read_placed(&self.reader, is_of_one, MAX_PLACED as u64)
            .await?;
        let pair = |placed: Placed| Some((placed.model_id()?, placed.property_id));
        Ok(rows.into_iter().filter_map(pair).collect())
    }

    /// By ascending id.
    async fn read_placed(
        &self,
        connection: &impl ConnectionTrait,
        condition: Expr,
        limit: u64,
    ) -> Result<Vec<Placed>, DbErr> {
        if !self.has_property_tables() {
            return Ok(Vec::new());
        }
        let mut query = self.select_placed();
        query.and_where(condition).limit(limit);
        let rows: Vec<PlacedRow> = Self::select_readable_on(connection, &query).await?;
        Ok(rows.into_iter().map(Placed::from).collect())
    }

    fn select_placed(&self) -> SelectStatement {
        let mut query = Query::select();
        query.from(CONTENTS).order_by((CONTENTS, "id"), Order::Asc);
        for name in ["id", "property_id", "lot", "ugc_id"] {
            query.expr_as(self.integer(CONTENTS, name), name);
        }
        for name in POSE_COLUMNS {
            let column = Expr::col((CONTENTS, name));
            match self.reader.get_database_backend() {
                DbBackend::Sqlite => query.expr_as(column.cast_as("REAL"), name),
                _ => query.expr_as(column, name),
            };
        }
        if !self.has_weights() {
            for name in WEIGHT_COLUMNS {
                query.expr_as(Expr::null(), name);
            }
            return query;
        }

        let is_brick_built = || Expr::col((CONTENTS, "lot")).eq(Placed::BRICK_BUILT_LOT);
        let kind = Expr::case(is_brick_built(), BRICK_BUILT).finally(PREBUILT);
        let item_id = Expr::case(is_brick_built(), Expr::col((CONTENTS, "ugc_id")))
            .finally(Expr::col((CONTENTS, "lot")));
        let is_its_weight = Expr::col((WEIGHTS, "kind"))
            .eq(kind)
            .and(Expr::col((WEIGHTS, "item_id")).eq(item_id));
        query
            .left_join(WEIGHTS, is_its_weight)
            .columns(WEIGHT_COLUMNS.map(|name| (WEIGHTS, name)));
        query
    }
}

impl From<PlacedRow> for Placed {
    fn from(row: PlacedRow) -> Self {
        let or_nan = |number: Option<f64>| number.unwrap_or(f64::NAN);
        let weight = Weight {
            bricks: row.bricks.unwrap_or(0),
            triangles: row.triangles.unwrap_or(0),
            draw_calls: row.draw_calls.unwrap_or(0),
            download_bytes: row.download_bytes.unwrap_or(0),
        };
        let made_at = row.made_at.filter(|&time| time != 0);
        Self {
            id: row.id,
            property_id: row.property_id,
            lot: row.lot,
            ugc_id: row.ugc_id,
            pose: SavedPose {
                position: [row.x, row.y, row.z].map(or_nan),
                rotation: [row.rx, row.ry, row.rz, row.rw].map(or_nan),
            },
            weighed: made_at.map(|made_at| Weighed { weight, made_at }),
            is_model_gone: false,
        }
    }
}
