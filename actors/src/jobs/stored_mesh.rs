//! A stored NIF as a job's input: Storage opens it, and a worker reads it.

use std::io::{self, BufReader, ErrorKind};

use flate2::bufread::GzDecoder;
use ugc_core::formats::Malformed;
use ugc_core::make::{self, LoadError};
use ugc_core::supervisor::Supervisor;

use super::{Job, JobError};
use crate::item::Item;
use crate::storage::{OpenMesh, StoredMesh, inflated_size};
use crate::worker::WorkError;

/// Well above the mesh of any model within the limits.
const MAX_MESH_BYTES: usize = 2000 << 20;

/// `name` is without `.gz` or `.delta`.
pub(super) async fn open(job: &Job, folder: Item, name: String) -> Result<StoredMesh, JobError> {
    let request = OpenMesh {
        folder,
        name: name.clone(),
    };
    let opened = job.storage().open_mesh.send(request).await?;
    opened.map_err(|error| JobError::NoStoredMesh { name, error })
}

/// The NIF's bytes, once there is memory to draw them or to convert them.
pub(super) fn read(mesh: StoredMesh, supervisor: &dyn Supervisor) -> Result<Vec<u8>, WorkError> {
    load(mesh, supervisor).map_err(|error| match error {
        LoadError::Make(error) => error.into(),
        LoadError::Unreadable(error) if is_damage(&error) => {
            Malformed(format!("the stored mesh is damaged or cut short: {error}")).into()
        }
        LoadError::Unreadable(error) => WorkError::UnreadableMesh(error),
    })
}

fn load(mesh: StoredMesh, supervisor: &dyn Supervisor) -> Result<Vec<u8>, LoadError> {
    match mesh {
        StoredMesh::Plain(file) => {
            let size = within_limit(file.metadata()?.len())?;
            make::load_nif(file, size, supervisor)
        }
        StoredMesh::Gzipped(mut file) => {
            let size = within_limit(inflated_size(&mut file)?.into())?;
            make::load_nif(GzDecoder::new(BufReader::new(file)), size, supervisor)
        }
        StoredMesh::Delta(pair) => {
            let result = pair.into_reader()?;
            let size = within_limit(result.size())?;
            make::load_nif(result, size, supervisor)
        }
    }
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
