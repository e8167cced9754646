//! A stored NIF, in whichever form its folder has it.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::Path;

use flate2::bufread::GzDecoder;

use super::delta_pair::DeltaPair;
use super::{inflated_size, layout};

/// It stays whole even if its folder is swapped or evicted.
pub struct StoredMesh {
    pub content: Box<dyn Read + Send>,
    /// As the file states it.
    pub size: u64,
}

impl StoredMesh {
    /// `name` is without `.gz` or `.delta`. Only a few bytes are read.
    pub(super) fn open(folder: &Path, name: &str) -> io::Result<Self> {
        if let Ok(mut file) = File::open(folder.join(layout::gzipped(name))) {
            return Ok(Self {
                size: inflated_size(&mut file)?.into(),
                content: Box::new(GzDecoder::new(BufReader::new(file))),
            });
        }
        let delta_name = layout::delta_of(name);
        if let Some(base_name) = layout::base_of(&delta_name)
            && let Ok(delta) = File::open(folder.join(delta_name))
        {
            let base = File::open(folder.join(base_name))?;
            let result = DeltaPair { delta, base }.into_reader()?;
            return Ok(Self {
                size: result.size(),
                content: Box::new(result),
            });
        }
        // DLU's own server may have left it plain.
        let file = File::open(folder.join(name))?;
        Ok(Self {
            size: file.metadata()?.len(),
            content: Box::new(file),
        })
    }
}
