//! Finding the character that `--owner` names.

use super::error::OwnerError;
use crate::db::{Character, Db};
use crate::item::Owner;

/// Case and accents count only where they tell two characters apart.
pub async fn owner_named(db: &Db, name: &str) -> Result<Owner, OwnerError> {
    let name = name.trim().to_owned();
    let similar = db.characters_with(&name).await?;
    if let Some(exact) = similar.iter().find(|character| character.name == name) {
        return Ok(exact.id);
    }
    let (named, similar): (Vec<_>, Vec<_>) = similar
        .into_iter()
        .partition(|character| character.is_named(&name));
    let names_of = |characters: Vec<Character>| {
        characters
            .into_iter()
            .map(|character| character.name)
            .collect()
    };
    match &named[..] {
        [only] => Ok(only.id),
        [] => Err(OwnerError::Unknown {
            name,
            similar: names_of(similar),
        }),
        _ => Err(OwnerError::Ambiguous {
            name,
            names: names_of(named),
        }),
    }
}
