//! The gallery's 3D view: a property's scene, and its meshes as glTF. They are made for each
//! request, one at a time, and off the HTTP threads.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::http::header::{
    self, AcceptEncoding, Encoding, EntityTag, HeaderValue, IfNoneMatch,
};
use actix_web::web::Bytes;
use actix_web::{HttpMessage, HttpResponse};
use flate2::Compression;
use flate2::write::GzEncoder;
use tokio::sync::{Mutex, OwnedSemaphorePermit, Semaphore};
use tokio::time::timeout;
use ugc_core::supervisor::Threads;

use super::{Denial, Visit};
use crate::http::response;
use crate::http::scene::{Addresses, MeshUrls, Scene};
use crate::item::{Folder, unix_milliseconds};
use crate::jobs::stored_mesh;
use crate::platform::blocking;
use crate::platform::machine::MIB;
use crate::property::{MeshCopy, MeshUse};
use crate::storage::{StoredFiles, layout};

/// Converting takes twice this, outside `max_memory_mb`. A larger model is marked.
const MAX_MESH_BYTES: u64 = 64 * MIB;
/// For the answers that are being sent.
const MAX_KIB_IN_MEMORY: u32 = 32 << 10;
const TURN_TIMEOUT: Duration = Duration::from_secs(10);
/// Reading this many bytes of a mesh is charged like sending one.
const BYTES_READ_FOR_ONE: u64 = 8;
const BUSY: Denial = Denial::Busy { seconds: 5 };

pub struct Converter {
    turn: Arc<Mutex<()>>,
    kib_in_memory: Arc<Semaphore>,
}

impl Default for Converter {
    fn default() -> Self {
        Self {
            turn: Arc::default(),
            kib_in_memory: Arc::new(Semaphore::new(MAX_KIB_IN_MEMORY as usize)),
        }
    }
}

struct Answer {
    bytes: Vec<u8>,
    _room: OwnedSemaphorePermit,
}

impl AsRef<[u8]> for Answer {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Visit<'_> {
    pub(super) async fn scene(self, id: i64) -> Result<HttpResponse, Denial> {
        /// For looking at each mesh.
        const COST_OF_A_MESH: u64 = 2 << 10;
        let furnishing = self.gallery.exhibit(id)?.furnishing;
        let stored_files = self.gallery.stored_files.clone();
        let cost = COST_OF_A_MESH * furnishing.layout.meshes.len() as u64;
        let describe = move || {
            let mut addresses = GalleryAddresses {
                id,
                stored_files: &stored_files,
            };
            let scene = Scene::of(
                id,
                &furnishing.layout,
                &furnishing.sums,
                &stored_files,
                &mut addresses,
            );
            serde_json::to_vec(&scene).ok()
        };
        self.convert(".json", cost, describe).await
    }

    pub(super) async fn mesh(
        self,
        id: i64,
        index: usize,
        level: usize,
    ) -> Result<HttpResponse, Denial> {
        let furnishing = self.gallery.exhibit(id)?.furnishing;
        let folder = furnishing
            .layout
            .meshes
            .get(index)
            .ok_or(Denial::NotFound)?
            .folder;
        let stored_files = self.gallery.stored_files.clone();
        let size = size_if_shown(&stored_files, folder).ok_or(Denial::NotFound)?;
        self.gallery.use_log.note_use(folder);

        let written_at = stored_files
            .written_at(folder, layout::MESH)
            .ok_or(Denial::NotFound)?;
        let tag = EntityTag::new_weak(format!("{:x}.{size}", unix_milliseconds(written_at)));
        let mut response = if self.has_cached(&tag) {
            HttpResponse::NotModified().finish()
        } else {
            self.fetch(folder, size / BYTES_READ_FOR_ONE).await?;
            let convert = move || {
                let mesh = stored_files.open_mesh(folder, layout::MESH).ok();
                let mesh = mesh.filter(|mesh| mesh.size <= MAX_MESH_BYTES)?;
                stored_mesh::to_glb(mesh, level, &Threads::new(1)).ok()
            };
            self.convert(".glb", size / BYTES_READ_FOR_ONE, convert)
                .await?
        };
        if let Ok(tag) = HeaderValue::from_str(&tag.to_string()) {
            response.headers_mut().insert(header::ETAG, tag);
        }
        Ok(response)
    }

    fn has_cached(self, tag: &EntityTag) -> bool {
        match self.request.get_header() {
            Some(IfNoneMatch::Items(tags)) => tags.iter().any(|cached| cached.weak_eq(tag)),
            _ => false,
        }
    }

    /// `cost` is charged beside the bytes that are sent.
    async fn convert(
        self,
        extension: &str,
        cost: u64,
        make: impl FnOnce() -> Option<Vec<u8>> + Send + 'static,
    ) -> Result<HttpResponse, Denial> {
        let converter = &self.gallery.converter;
        let turn = timeout(TURN_TIMEOUT, converter.turn.clone().lock_owned()).await;
        let turn = turn.map_err(|_| BUSY)?;
        self.check_budget()?;
        // Before the work, in case the visitor hangs up.
        self.pay(cost);
        let is_gzipped = self.takes_gzip();
        // The turn goes with the thread, which runs on if the request ends.
        let (_turn, bytes) = blocking::run(move || {
            let bytes = make().and_then(|plain| {
                if is_gzipped {
                    gzip(&plain)
                } else {
                    Some(plain)
                }
            });
            (turn, bytes)
        })
        .await;
        let bytes = bytes.ok_or(Denial::NotFound)?;
        self.pay(bytes.len() as u64);

        let kib = (bytes.len().div_ceil(1024) as u32).min(MAX_KIB_IN_MEMORY);
        let room = converter.kib_in_memory.clone().try_acquire_many_owned(kib);
        let answer = Answer {
            bytes,
            _room: room.map_err(|_| BUSY)?,
        };
        let mut response = HttpResponse::build(StatusCode::OK);
        response
            .content_type(response::media_type(extension))
            .insert_header((header::CACHE_CONTROL, "no-cache"))
            .insert_header((header::VARY, "accept-encoding"));
        if is_gzipped {
            response.insert_header((header::CONTENT_ENCODING, "gzip"));
        }
        Ok(response.body(Bytes::from_owner(answer)))
    }

    fn takes_gzip(self) -> bool {
        let accepted = self.request.get_header::<AcceptEncoding>();
        let offered = [Encoding::gzip(), Encoding::identity()];
        accepted.and_then(|accepted| accepted.negotiate(offered.iter())) == Some(Encoding::gzip())
    }
}

fn gzip(plain: &[u8]) -> Option<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(2));
    encoder.write_all(plain).ok()?;
    encoder.finish().ok()
}

/// Of its NIF. `None` if that is not stored, or is too large.
fn size_if_shown(stored_files: &StoredFiles, folder: Folder) -> Option<u64> {
    let size = stored_files.mesh_size(folder)?;
    (size <= MAX_MESH_BYTES).then_some(size)
}

struct GalleryAddresses<'a> {
    id: i64,
    stored_files: &'a StoredFiles,
}

impl Addresses for GalleryAddresses<'_> {
    fn of_mesh(&mut self, index: usize, mesh: &MeshUse) -> Option<MeshUrls> {
        size_if_shown(self.stored_files, mesh.folder)?;
        Some(MeshUrls {
            near: format!("{}/near/{index}.glb", self.id),
            far: Some(format!("{}/far/{index}.glb", self.id)),
        })
    }

    fn of_scenery(&self, name: &str) -> String {
        format!("{}/{name}", self.id)
    }

    fn model_of(&self, _: &MeshCopy) -> Option<i64> {
        None
    }
}
