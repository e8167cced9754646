//! An unlit mesh that is stored as a delta, with the gzipped lit mesh that is its base.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom};

use flate2::bufread::GzDecoder;
use ugc_core::formats::delta::{self, Identity};

pub type DeltaReader = delta::Reader<BufReader<File>, GzDecoder<BufReader<File>>>;

pub struct DeltaPair {
    pub delta: File,
    pub base: File,
}

impl DeltaPair {
    /// Reads only a few bytes of each. An error of the kind `InvalidData` means that the two do not
    /// belong together, which they also may not if the folder was swapped between their openings.
    pub fn into_reader(mut self) -> io::Result<DeltaReader> {
        let identity = identity_of_content(&mut self.base)?;
        let base = GzDecoder::new(BufReader::new(self.base));
        delta::Reader::new(BufReader::new(self.delta), base, identity)
    }
}

/// From the gzip file's last bytes. The file is left at its start.
fn identity_of_content(gzip: &mut File) -> io::Result<Identity> {
    let mut trailer = [[0; size_of::<u32>()]; 2];
    let Some(start) = gzip
        .metadata()?
        .len()
        .checked_sub(size_of_val(&trailer) as u64)
    else {
        return Err(ErrorKind::InvalidData.into());
    };
    gzip.seek(SeekFrom::Start(start))?;
    gzip.read_exact(trailer.as_flattened_mut())?;
    gzip.rewind()?;
    let [crc32, size] = trailer.map(u32::from_le_bytes);
    Ok(Identity { crc32, size })
}
