//! Opening the stored files that the dashboard and the console show.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::path::Path;

use utoipa::openapi::{Object, RefOr, Schema, Type};
use utoipa::{PartialSchema, ToSchema};

use super::content::Content;
use crate::storage::layout;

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

/// A file as it is, or a mesh inflated from its `.gz`. `None` if the folder has neither.
pub fn open_plain(folder: &Path, name: &str) -> io::Result<Option<Content>> {
    if let Some(file) = open_if_present(&folder.join(name))? {
        return Content::file(file).map(Some);
    }
    if name.ends_with(".nif")
        && let Some(gzip) = open_if_present(&folder.join(layout::gzipped(name)))?
    {
        return Content::inflated(gzip).map(Some);
    }
    Ok(None)
}

pub fn open_if_present(path: &Path) -> io::Result<Option<File>> {
    match File::open(path) {
        Ok(file) => Ok(Some(file)),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ => Err(error),
        },
    }
}
