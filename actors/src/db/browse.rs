//! Rows for the console's lists, paged by id so that a late page costs no more than the first.

use sea_orm::{DbErr, Value};
use serde::{Deserialize, Serialize};

use super::{Db, integer_at, text_at};
use crate::item::{Kind, State};

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub state: Option<State>,
    /// An id, or part of an owner's name.
    #[serde(default)]
    pub search: String,
    /// Only ids below this.
    pub before: Option<i64>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Listed {
    pub kind: Kind,
    /// Ids pass what a JavaScript number holds, so they are written as text.
    #[serde(serialize_with = "as_text")]
    pub id: i64,
    pub owner: String,
    pub state: State,
    pub attempts: i64,
    pub processed_at: i64,
    pub error: String,
    /// A build's `ldf_config`; empty for a model.
    pub modules: String,
}

fn as_text<S: serde::Serializer>(id: &i64, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(id)
}

impl Db {
    /// Highest id first.
    pub async fn list(&self, filter: &Filter, limit: usize) -> Result<Vec<Listed>, DbErr> {
        let mut listed = Vec::new();
        for kind in Kind::ALL.into_iter().filter(|&kind| {
            filter.kind.is_none_or(|wanted| wanted == kind) && self.has(kind, "process_error")
        }) {
            listed.extend(self.list_kind(kind, filter, limit).await?);
        }
        listed.sort_by_key(|row| std::cmp::Reverse(row.id));
        listed.truncate(limit);
        Ok(listed)
    }

    async fn list_kind(
        &self,
        kind: Kind,
        filter: &Filter,
        limit: usize,
    ) -> Result<Vec<Listed>, DbErr> {
        let (table, id, has_names) = (
            kind.table(),
            kind.id_column(),
            self.schema().has_column("charinfo", "name"),
        );
        let (mut conditions, mut values) = (vec!["1 = 1".to_owned()], Vec::<Value>::new());
        conditions.extend(
            filter
                .state
                .map(|state| format!("is_optimized = {}", state as i32)),
        );
        if let Some(before) = filter.before {
            conditions.push(format!("{id} < ?"));
            values.push(before.into());
        }
        let search = filter.search.trim();
        if !search.is_empty() {
            let owners = self.characters_named(search, has_names).await?;
            let by_owner = if owners.is_empty() {
                String::new()
            } else {
                format!(" OR character_id IN ({})", super::id_list(&owners))
            };
            conditions.push(format!("({id} = ?{by_owner})"));
            values.push(search.parse::<i64>().ok().into());
        }
        let owner = if has_names {
            "(SELECT name FROM charinfo WHERE charinfo.id = character_id)"
        } else {
            "NULL"
        };
        let numbers = ["is_optimized", "process_attempts", "processed_at"]
            .map(|column| self.integer(column))
            .join(", ");
        let modules = if kind == Kind::Modular {
            "ldf_config"
        } else {
            "NULL"
        };
        let sql = format!(
            "SELECT {id}, {owner}, {numbers}, process_error, {modules} FROM {table} WHERE {} ORDER BY {id} DESC LIMIT {limit}",
            conditions.join(" AND ")
        );
        let listed = |row| Listed {
            kind,
            id: integer_at(row, 0),
            owner: text_at(row, 1),
            state: State::from_column(integer_at(row, 2)),
            attempts: integer_at(row, 3),
            processed_at: integer_at(row, 4),
            error: text_at(row, 5),
            modules: text_at(row, 6),
        };
        Ok(self.rows(&sql, values).await?.iter().map(listed).collect())
    }

    async fn characters_named(&self, part: &str, has_names: bool) -> Result<Vec<i64>, DbErr> {
        const MAX_OWNERS: usize = 2000;
        if !has_names {
            return Ok(Vec::new());
        }
        let pattern = format!(
            "%{}%",
            part.replace('!', "!!")
                .replace('%', "!%")
                .replace('_', "!_")
        );
        Ok(self
            .integers::<1>(
                &format!("SELECT id FROM charinfo WHERE name LIKE ? ESCAPE '!' LIMIT {MAX_OWNERS}"),
                [pattern.into()],
            )
            .await?
            .concat())
    }
}
