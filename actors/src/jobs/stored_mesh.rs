//! A stored NIF as a job's input: Storage opens it, and a worker reads it.

use std::io::{self, ErrorKind};

use ugc_core::formats::Malformed;
use ugc_core::make::{self, LoadError};
use ugc_core::supervisor::Supervisor;

use super::{Job, JobError};
use crate::item::{Folder, Item};
use crate::storage::{OpenMesh, StoredFiles, StoredMesh, layout};
use crate::store::StoreError;
use crate::worker::WorkError;

/// Well above the mesh of any model within the limits.
const MAX_MESH_BYTES: usize = 2000 << 20;

/// `name` is without `.gz` or `.delta`.
pub(super) async fn open(job: &Job, folder: Item, name: String) -> Result<StoredMesh, JobError> {
    job.services.stored_files.fetch(folder).await?;
    let request = OpenMesh {
        folder,
        name: name.clone(),
    };
    let opened = job.storage().open_mesh.send(request).await?;
    opened.map_err(|error| failure_to_open(name, error))
}

pub fn failure_to_open(name: String, error: io::Error) -> JobError {
    if is_damage(&error) {
        return failure_to_read(error).into();
    }
    JobError::NoStoredMesh { name, error }
}

/// The NIF's bytes, once there is memory to draw them or to convert them.
pub(super) fn read(mesh: StoredMesh, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
    let size = within_limit(mesh.size).map_err(failure_to_read)?;
    make::load_nif(mesh.content, size, supervisor).map_err(|error| match error {
        LoadError::Make(error) => error.into(),
        LoadError::Unreadable(error) => failure_to_read(error),
    })
}

/// [`read`] of a folder's lit mesh, which the worker opens for itself.
pub(super) fn read_from(
    stored_files: &StoredFiles,
    folder: Folder,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, WorkError> {
    match stored_files.fetch_blocking(folder) {
        // The folder is then missing, like one that has been evicted.
        Ok(()) | Err(StoreError::Damaged { .. }) => {}
        Err(error) => return Err(error.into()),
    }
    let opened = stored_files.open_mesh(folder, layout::MESH);
    read(opened.map_err(failure_to_read)?, supervisor)
}

/// One level as glTF, where 0 is the nearest that was made.
pub fn to_glb(
    mesh: StoredMesh,
    level: usize,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, WorkError> {
    let file = read(mesh, supervisor)?;
    Ok(make::glb_of_nif(file, level, supervisor)?)
}

fn failure_to_read(error: io::Error) -> WorkError {
    if is_damage(&error) {
        return Malformed(format!("the stored mesh is damaged or cut short: {error}")).into();
    }
    WorkError::UnreadableMesh(error)
}

fn within_limit(size: u64) -> io::Result<usize> {
    if size > MAX_MESH_BYTES as u64 {
        let reason = format!("it claims {size} bytes, and the limit is {MAX_MESH_BYTES}");
        return Err(Malformed(reason).into());
    }
    Ok(size as usize)
}

/// As opposed to a fault of the disk.
fn is_damage(error: &io::Error) -> bool {
    matches!(
        error.kind(),
        ErrorKind::InvalidData | ErrorKind::InvalidInput | ErrorKind::UnexpectedEof
    )
}
