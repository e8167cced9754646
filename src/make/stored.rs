//! Jobs that start from a stored mesh.

use std::io::{self, Read};

use crate::errors::MakeError;
use crate::formats::{glb, nif};
use crate::icon::{self, Subject};
use crate::supervisor::{Reservation, Supervisor};

/// A vertex takes at least this much of a NIF of ours.
const FILE_BYTES_PER_VERTEX: usize = 40;
/// For a block's entries in the lists of the reader, the scene, the icon and the GLB.
const BYTES_PER_BLOCK: usize = 1800;
/// The header gives each block's type and size.
const MIN_FILE_BYTES_PER_BLOCK: usize = 6;
const BYTES_BETWEEN_CHECKPOINTS: usize = 256 << 10;

#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    #[error(transparent)]
    Unreadable(#[from] io::Error),
    #[error(transparent)]
    Make(#[from] MakeError),
}

/// Reads a NIF of `size` bytes as the start of a job. It first reserves the memory to read the
/// file's scene, and then, with the file freed, to draw that at any size or write it as a GLB.
pub fn load_nif(
    mut reader: impl Read,
    size: usize,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, LoadError> {
    let mut start = vec![0; size.min(nif::START_BYTES)];
    reader.read_exact(&mut start)?;
    reserve(&start, size, supervisor)?;

    let mut file = vec![0; size];
    let (head, rest) = file.split_at_mut(start.len());
    head.copy_from_slice(&start);
    for block in rest.chunks_mut(BYTES_BETWEEN_CHECKPOINTS) {
        supervisor.checkpoint().map_err(MakeError::from)?;
        reader.read_exact(block)?;
    }
    // Reading past the end is also what makes a decompressor check its sum.
    if reader.read(&mut [0])? > 0 {
        let reason = format!("the stored mesh is longer than its stated {size} bytes");
        return Err(MakeError::Input(reason).into());
    }
    Ok(file)
}

fn reserve(start: &[u8], size: usize, supervisor: &dyn Supervisor) -> Result<(), MakeError> {
    let blocks = nif::block_count(start)?.min(size / MIN_FILE_BYTES_PER_BLOCK);
    let scene = size + BYTES_PER_BLOCK * blocks;
    let icon = icon::max_memory_bytes(size / FILE_BYTES_PER_VERTEX);
    // Beside the scene is first the file, and then the icon or a GLB that is no larger.
    Ok(Reservation::new(supervisor).for_the_rest(scene + size.max(icon))?)
}

/// One level of a file from [`load_nif`], where 0 is the nearest.
pub fn glb_of_nif(
    file: Vec<u8>,
    level: usize,
    supervisor: &dyn Supervisor,
) -> Result<Vec<u8>, MakeError> {
    let scene = nif::read_pausing(&file, level, supervisor)?;
    drop(file);
    let main_build = icon::main_build(&Subject::of_stored_model(&scene), supervisor)?;
    let extras = glb::Extras {
        main_build: main_build.map(Into::into),
        triangles_as_built: None,
    };
    Ok(glb::write_pausing(&scene, extras, supervisor)?)
}
