//! How the values of DLU's columns become ours.

use sea_orm::{ColIdx, QueryResult, TryGetError, TryGetable};
use ugc_core::formats::text;

use crate::item::{Owner, State};

/// Text that need not be valid UTF-8, since DLU sets no character set. Null reads as empty.
pub struct Text(pub String);

impl TryGetable for Text {
    fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
        let bytes = Option::<Vec<u8>>::try_get_by(row, index)?.unwrap_or_default();
        Ok(Self(text::decode(&bytes).into_owned()))
    }
}

impl TryGetable for State {
    fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
        i64::try_get_by(row, index).map(Self::numbered)
    }
}

/// Rows without a character count as one owner's.
impl TryGetable for Owner {
    fn try_get_by<I: ColIdx>(row: &QueryResult, index: I) -> Result<Self, TryGetError> {
        let character_id = Option::<i64>::try_get_by(row, index)?;
        Ok(Self(character_id.unwrap_or(0)))
    }
}
