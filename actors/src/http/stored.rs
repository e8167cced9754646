//! Opening the stored files that the dashboard and the console show.

use utoipa::openapi::{Object, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::content::Content;
use super::decoding::DecodingTurns;
use crate::item::Item;
use crate::storage::{FileError, StoredFiles, layout};

/// The names that `/files` and the console serve.
pub const SHOWN_FILES: [&str; 9] = [
    "icon.png",
    "stats.json",
    "combo.json",
    "model.nif",
    "model.noao.nif",
    "previous.icon.png",
    "previous.stats.json",
    "previous.model.nif",
    "previous.model.noao.nif",
];

/// Stands for [`SHOWN_FILES`] in the OpenAPI documents.
pub struct ShownFile;

impl PartialSchema for ShownFile {
    fn schema() -> RefOr<Schema> {
        let names = Object::builder()
            .schema_type(Type::String)
            .enum_values(Some(SHOWN_FILES));
        names.into()
    }
}

impl ToSchema for ShownFile {}

/// A file as it is, or a mesh from its `.gz` or its delta. `None` if the folder has none of them.
pub fn open_plain(
    files: &StoredFiles,
    turns: &DecodingTurns,
    folder: Item,
    name: &str,
) -> Result<Option<Content>, FileError> {
    if let Some(file) = files.open(folder, name)? {
        return Ok(Some(Content::file(file)));
    }
    if name.ends_with(".nif")
        && let Some(gzip) = files.open(folder, &layout::gzipped(name))?
    {
        return Ok(Some(Content::inflated(gzip, turns)?));
    }
    let delta = files.open_delta(folder, name)?;
    Ok(delta.map(|delta| Content::result_of(delta, turns)))
}
