//! A stored NIF as a job's input: Storage opens it, and a worker reads it.

use std::fs::File;
use std::io::Read;

use ugc_core::formats::deflate;
use ugc_core::make::BASE_JOB_BYTES;
use ugc_core::supervisor::Supervisor;

use super::{Job, JobError};
use crate::item::Item;
use crate::storage::{OpenMesh, StoredMesh};
use crate::worker::WorkError;

/// Well above the mesh of any model within the limits.
pub const MAX_MESH_BYTES: usize = 2000 << 20;
/// A mesh is in memory as a file, as shapes, and as whatever is made of it.
const COPIES_OF_A_MESH: u64 = 3;

/// `name` is without `.gz`.
pub(super) async fn open(job: &Job, folder: Item, name: String) -> Result<StoredMesh, JobError> {
    let request = OpenMesh {
        folder,
        name: name.clone(),
    };
    let opened = job.storage().open_mesh.send(request).await?;
    opened.map_err(|error| JobError::NoStoredMesh { name, error })
}

/// The NIF's bytes, once there is memory to work with them.
pub(super) fn read(mesh: StoredMesh, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
    let gzipped = match mesh {
        StoredMesh::Plain(file) => return read_whole(file),
        StoredMesh::Gzipped(file) => read_whole(file)?,
    };
    // A gzip file ends with the size of its content.
    let size = u32::from_le_bytes(gzipped.last_chunk().copied().unwrap_or_default());
    supervisor.reserve_memory(BASE_JOB_BYTES + COPIES_OF_A_MESH * u64::from(size))?;
    Ok(deflate::gunzip(&gzipped, MAX_MESH_BYTES)?)
}

fn read_whole(mut file: File) -> Result<Vec<u8>, WorkError> {
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)
        .map_err(WorkError::UnreadableMesh)?;
    Ok(bytes)
}
