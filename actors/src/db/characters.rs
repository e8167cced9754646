//! The names of the characters who own the rows.

use sea_orm::sea_query::{Expr, ExprTrait, Query};
use sea_orm::{DbErr, DeriveIden, FromQueryResult};

use super::Db;
use super::table::{Column, QueueTable};
use super::values::Text;
use crate::item::{Item, Owner};

/// DLU's table of characters.
#[derive(DeriveIden)]
enum Charinfo {
    Table,
    Id,
    Name,
}

pub struct Character {
    pub id: Owner,
    pub name: String,
}

impl Character {
    /// Whatever its case and accents.
    pub fn is_named(&self, name: &str) -> bool {
        folded(&self.name) == folded(name)
    }
}

impl Db {
    /// Those that have `part` in their name, whatever its case and accents. The names are compared
    /// here, since the engines, and MySQL's collations, each have their own idea of that.
    pub async fn characters_with(&self, part: &str) -> Result<Vec<Character>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: Owner,
            name: Text,
        }

        let mut characters = Vec::new();
        let part = folded(part);
        if !self.has_character_names() || part.is_empty() {
            return Ok(characters);
        }
        let mut query = Query::select();
        query
            .from(Charinfo::Table)
            .expr_as(Expr::col((Charinfo::Table, Charinfo::Id)), "id")
            .expr_as(Expr::col((Charinfo::Table, Charinfo::Name)), "name");
        for Row { id, name } in self.select_readable::<Row>(&query).await? {
            if folded(&name.0).contains(&part) {
                characters.push(Character { id, name: name.0 });
            }
        }
        Ok(characters)
    }

    /// Empty if the row or its character is gone.
    pub async fn name_of_owner(&self, item: Item) -> Result<String, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            name: Text,
        }

        let table = self.table(item.kind);
        let mut query = table.select();
        query
            .expr_as(self.owner_name(&table), "name")
            .and_where(table.has_id(item.id));
        let row = self.select::<Row>(&query).await?.pop();
        Ok(row.map(|row| row.name.0).unwrap_or_default())
    }

    /// Of the character who owns a row of the table. Null if that is gone.
    pub(super) fn owner_name(&self, table: &QueueTable) -> Expr {
        if !self.has_character_names() {
            return Expr::null();
        }
        let character_id = Expr::col((Charinfo::Table, Charinfo::Id));
        let mut name = Query::select();
        name.from(Charinfo::Table)
            .column((Charinfo::Table, Charinfo::Name))
            .and_where(character_id.eq(table.column(Column::CharacterId)));
        name.into()
    }

    pub(super) fn has_character_names(&self) -> bool {
        self.schema().has_column("charinfo", "name")
    }
}

/// In small letters of ASCII.
pub fn folded(name: &str) -> String {
    deunicode::deunicode(&name.to_lowercase())
        .trim()
        .to_ascii_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_does_not_count_in_any_alphabet() {
        for (name, typed) in [("Юля", "юЛЯ"), ("Straße", "STRASSE"), ("ΖΩΉ", " ζωη ")]
        {
            assert_eq!(folded(name), folded(typed));
        }
        assert_ne!(folded("Юля"), folded("Оля"));
    }
}
