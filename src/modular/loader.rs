//! Loads the meshes and textures of one build's modules.
//!
//! A file that cannot be had becomes a note. Only a fault of the machine is an error.

use std::sync::Arc;

use image::RgbaImage;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::client::{Client, ClientError};
use crate::errors::MakeError;
use crate::formats::nif::{self, TextureSource};
use crate::formats::text::excerpt;
use crate::formats::{Malformed, dds};
use crate::supervisor::{Reservation, Supervisor};

/// Decoded, for one build.
const MAX_TEXTURE_BYTES: usize = 128 << 20;
/// Of the notes that the NIF reader gives for one module.
const MAX_READER_NOTES: usize = 3;
const MAX_QUOTED_CHARACTERS: usize = 120;
/// The file, and what is decoded from it. DXT1, the densest format, grows eightfold.
const BYTES_PER_FILE_BYTE: usize = 10;

pub struct Loader<'a> {
    client: &'a Client,
    /// It holds each mesh and texture that has been loaded.
    reservation: &'a Reservation<'a>,
    /// By path. A texture that cannot be had is here too, so that it is noted once.
    textures: FxHashMap<String, Option<Arc<RgbaImage>>>,
    texture_bytes: usize,
}

/// Each text follows the file's name.
#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("is not in the client")]
    Missing,
    #[error("cannot be read: {0}")]
    BadPack(ClientError),
    #[error("is unreadable: {0}")]
    Malformed(Malformed),
    #[error("is left out, since the build's textures are too large")]
    OverBudget,
}

impl<'a> Loader<'a> {
    pub fn new(client: &'a Client, reservation: &'a Reservation<'a>) -> Self {
        Self {
            client,
            reservation,
            textures: FxHashMap::default(),
            texture_bytes: 0,
        }
    }

    /// A module's mesh with its textures embedded. It is empty, with a note, if it cannot be had.
    pub fn scene(&mut self, render_asset: &str) -> Result<nif::Scene, MakeError> {
        let path = render_asset.replace('\\', "/").replace("//", "/");
        let mut scene = match self.read(&path, |bytes| nif::read(bytes, 0))? {
            Ok(scene) => scene,
            Err(reason) => {
                let notes = vec![format!(
                    "{} {reason}",
                    excerpt(&path, MAX_QUOTED_CHARACTERS)
                )];
                return Ok(nif::Scene {
                    notes,
                    ..nif::Scene::default()
                });
            }
        };
        self.reservation.hold(memory_bytes(&scene));
        scene.notes.truncate(MAX_READER_NOTES);
        let folder = path.rsplit_once('/').map_or("", |(folder, _)| folder);
        for mesh in &mut scene.meshes {
            if let Some(TextureSource::File(name)) = &mesh.texture {
                let picture = self.texture(folder, &name.replace('\\', "/"), &mut scene.notes)?;
                mesh.texture = picture.map(TextureSource::Embedded);
            }
        }
        Ok(scene)
    }

    fn texture(
        &mut self,
        folder: &str,
        name: &str,
        notes: &mut Vec<String>,
    ) -> Result<Option<Arc<RgbaImage>>, MakeError> {
        let path = format!("{folder}/{name}");
        if let Some(known) = self.textures.get(&path) {
            return Ok(known.clone());
        }
        let picture = match self.find_texture(folder, name)? {
            Ok(picture) => {
                self.texture_bytes += picture.as_raw().len();
                self.reservation.hold(picture.as_raw().len());
                Some(Arc::new(picture))
            }
            Err(reason) => {
                let name = excerpt(name, MAX_QUOTED_CHARACTERS);
                notes.push(format!("the texture {name} {reason}"));
                None
            }
        };
        self.textures.insert(path, picture.clone());
        Ok(picture)
    }

    /// Looks beside the mesh, then from `res`, and then for a DDS of the same stem beside the mesh.
    fn find_texture(
        &self,
        folder: &str,
        name: &str,
    ) -> Result<Result<RgbaImage, Unusable>, MakeError> {
        if self.texture_bytes >= MAX_TEXTURE_BYTES {
            return Ok(Err(Unusable::OverBudget));
        }
        for path in [&format!("{folder}/{name}"), name] {
            if let Ok(picture) = self.read(path, dds::read)? {
                return Ok(Ok(picture));
            }
        }
        // Exporters leave the artist's own path and the source picture's extension in the name.
        let file_name = name
            .rsplit_once('/')
            .map_or(name, |(_, file_name)| file_name);
        let stem = file_name
            .rsplit_once('.')
            .map_or(file_name, |(stem, _)| stem);
        self.read(&format!("{folder}/{stem}.dds"), dds::read)
    }

    /// The outer error is the machine's, and the inner one is the file's.
    fn read<T>(
        &self,
        path: &str,
        parse: impl FnOnce(&[u8]) -> Result<T, Malformed>,
    ) -> Result<Result<T, Unusable>, MakeError> {
        self.reservation.checkpoint()?;
        let file_bytes = self.client.file_size(path).unwrap_or(0);
        self.reservation
            .for_step(BYTES_PER_FILE_BYTE * file_bytes)?;
        match self.client.read(path) {
            Ok(Some(bytes)) => Ok(parse(&bytes).map_err(Unusable::Malformed)),
            Ok(None) => Ok(Err(Unusable::Missing)),
            Err(error @ ClientError::Pack { .. }) => Ok(Err(Unusable::BadPack(error))),
            Err(error) => Err(error.into()),
        }
    }
}

/// With its embedded textures, each once however many meshes share it.
fn memory_bytes(scene: &nif::Scene) -> usize {
    let mut bytes = 0;
    let mut counted = FxHashSet::default();
    for mesh in &scene.meshes {
        bytes += mesh.memory_bytes();
        if let Some(TextureSource::Embedded(picture)) = &mesh.texture
            && counted.insert(Arc::as_ptr(picture))
        {
            bytes += picture.as_raw().len();
        }
    }
    bytes
}
