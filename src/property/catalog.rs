//! What the client's database says about prebuilt models and plots.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::Plot;
use crate::client::database::{self, Component, RENDER_COMPONENT};
use crate::client::{Client, ClientError};
use crate::formats::fdb::Row;

const BRICK_MODELS: &str = "brickmodels";
const SLASHES: [char; 2] = ['/', '\\'];

#[derive(Default)]
pub struct Catalog {
    assets: FxHashMap<u32, Asset>,
    /// Every folder under `BrickModels` that a row names, since packs cannot be listed.
    folders: BTreeSet<String>,
    /// By zone.
    plots: FxHashMap<i64, Plot>,
}

struct Asset {
    /// Of the mesh that the game draws, under `res`.
    path: String,
    /// Under `BrickModels`. It may be empty.
    lxfml_folder: String,
}

/// Why a prebuilt model's LXFML was not found.
#[derive(Debug, thiserror::Error)]
pub enum NoBricks {
    #[error("the client's database has no mesh for it")]
    UnknownLot,
    #[error("the client has no {file_name} beside its mesh or under BrickModels")]
    NoFile { file_name: String },
    #[error(transparent)]
    Client(#[from] ClientError),
}

impl Catalog {
    /// `select` gives some columns of all rows of a table. A database without plots, or without
    /// the folders of LXFML files, is of use all the same.
    pub fn read<Error>(
        mut select: impl FnMut(&'static str, &[&'static str]) -> Result<Vec<Row>, Error>,
    ) -> Result<Self, Error> {
        let registry_columns = ["id", "component_type", "component_id"];
        let registry = select("ComponentsRegistry", &registry_columns)?;
        let renders = select("RenderComponent", &["id", "render_asset"])?;
        let folders = select("RenderComponent", &["id", "LXFMLFolder"]).unwrap_or_default();
        let templates = select("PropertyTemplate", &["mapID", "path"]).unwrap_or_default();

        let mut catalog = Self::default();
        catalog.add_assets(&registry, &renders, &folders);
        for (zone, row) in database::by_id(&templates) {
            if let Some(plot) = Plot::parse(&database::text(&row[1])) {
                catalog.plots.insert(zone, plot);
            }
        }
        Ok(catalog)
    }

    fn add_assets(&mut self, registry: &[Row], renders: &[Row], folders: &[Row]) {
        let renders = database::by_id(renders);
        let folders = database::by_id(folders);
        for Component { lot, id } in database::components(registry, RENDER_COMPONENT) {
            let path = renders.get(&id).map(|row| database::text(&row[1]));
            let Some(path) = path.filter(|path| !path.trim().is_empty()) else {
                continue;
            };
            let lxfml_folder = folders.get(&id).map(|row| database::text(&row[1]));
            let asset = Asset {
                path,
                lxfml_folder: lxfml_folder.unwrap_or_default(),
            };
            self.folders.insert(asset.lxfml_folder.to_lowercase());
            self.folders.extend(asset.folder_under_brick_models());
            self.assets.entry(lot).or_insert(asset);
        }
    }

    pub fn plot(&self, zone: i64) -> Option<&Plot> {
        self.plots.get(&zone)
    }

    /// The bricks of a prebuilt model: the LXFML that is named like its mesh.
    pub fn lxfml(&self, client: &Client, lot: u32) -> Result<Vec<u8>, NoBricks> {
        let asset = self.assets.get(&lot).ok_or(NoBricks::UnknownLot)?;
        let (own_folder, mesh_name) = asset.path.rsplit_once(SLASHES).unwrap_or(("", &asset.path));
        let (stem, _) = mesh_name.rsplit_once('.').unwrap_or((mesh_name, ""));
        let file_name = format!("{}.lxfml", stem.trim());

        // Different models share a name, so the nearest file counts.
        let mut folders = vec![
            own_folder.to_owned(),
            format!("{BRICK_MODELS}/{}", asset.lxfml_folder),
            BRICK_MODELS.to_owned(),
        ];
        let mut subfolders = self.folders.clone();
        subfolders.extend(client.loose_folders_in(BRICK_MODELS));
        for subfolder in subfolders {
            folders.push(format!("{BRICK_MODELS}/{subfolder}"));
        }
        for folder in folders {
            if let Some(lxfml) = client.read(&format!("{folder}/{file_name}"))? {
                return Ok(lxfml);
            }
        }
        Err(NoBricks::NoFile { file_name })
    }
}

impl Asset {
    fn folder_under_brick_models(&self) -> Option<String> {
        let path = self.path.to_lowercase();
        let names: Vec<&str> = path
            .split(SLASHES)
            .filter(|name| !name.is_empty())
            .collect();
        match names[..] {
            [BRICK_MODELS, folder, _file] => Some(folder.to_owned()),
            _ => None,
        }
    }
}
