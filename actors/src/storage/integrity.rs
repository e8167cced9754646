//! Finding the files of an item's folder that are missing, cut short or changed.
//!
//! Files are compared with their records in the manifest. Those that have none, being of version
//! 0.1 or of DLU's own server, are checked by what their formats carry.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::path::Path;

use flate2::bufread::{GzDecoder, ZlibDecoder};
use md5::{Digest, Md5};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0};

use super::delta_pair::DeltaPair;
use super::layout;
use super::manifest::{FileRecord, Manifest};

/// A file up to this size is read whole even in a quick check.
const SMALL_FILE_BYTES: u64 = 64 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Sizes, and the content of small files.
    Quick,
    Thorough,
}

pub struct Damage {
    pub file: String,
    pub harm: Harm,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Harm {
    Missing,
    Changed,
    Forbidden,
}

impl fmt::Display for Damage {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let words = match self.harm {
            Harm::Missing => "is missing",
            Harm::Changed => "is cut short or changed",
            Harm::Forbidden => "may not be read by this user",
        };
        write!(formatter, "{} {words}", self.file)
    }
}

pub fn describe(damages: &[Damage]) -> String {
    let sentences: Vec<String> = damages.iter().map(Damage::to_string).collect();
    sentences.join("; ")
}

/// The check of one folder. An error from its methods is of a file that cannot be opened, which
/// says nothing about that file's content.
pub struct Check<'a> {
    pub folder: &'a Path,
    pub depth: Depth,
    /// Called after each block that is read. It may sleep.
    pub pause: &'a dyn Fn(),
}

impl<'a> Check<'a> {
    pub fn without_pauses(folder: &'a Path, depth: Depth) -> Self {
        Self {
            folder,
            depth,
            pause: &|| {},
        }
    }

    pub fn damages(&self) -> io::Result<Vec<Damage>> {
        let present = self.present_files()?;
        let mut damages = Vec::new();
        let mut add = |file: &str, harm| {
            let file = file.into();
            damages.push(Damage { file, harm });
        };
        let manifest = match Manifest::read(self.folder) {
            Ok(manifest) => manifest,
            Err(error) => {
                add(layout::MANIFEST, harm_behind(&error).ok_or(error)?);
                Manifest::default()
            }
        };
        for name in missing_files(&manifest, &present) {
            add(&name, Harm::Missing);
        }
        let mut unopened = None;
        for name in present.iter().filter(|name| *name != layout::MANIFEST) {
            match self.is_whole(name, &manifest) {
                Ok(true) => {}
                Ok(false) => add(name, Harm::Changed),
                Err(error) => match harm_behind(&error) {
                    Some(harm) => add(name, harm),
                    None => unopened = Some(error),
                },
            }
        }
        for name in &present {
            match self.is_broken_delta(name, &manifest, &damages) {
                Ok(false) => {}
                Ok(true) => damages.push(Damage {
                    file: name.clone(),
                    harm: Harm::Changed,
                }),
                Err(error) => unopened = Some(error),
            }
        }
        match unopened {
            Some(error) if damages.is_empty() => Err(error),
            _ => Ok(damages),
        }
    }

    pub fn missing_files(&self) -> io::Result<Vec<String>> {
        let manifest = Manifest::read(self.folder).unwrap_or_default();
        Ok(missing_files(&manifest, &self.present_files()?))
    }

    fn present_files(&self) -> io::Result<BTreeSet<String>> {
        Ok(layout::file_names(self.folder)?.into_iter().collect())
    }

    pub fn is_whole(&self, name: &str, manifest: &Manifest) -> io::Result<bool> {
        let file = File::open(self.folder.join(name))?;
        let size = file.metadata()?.len();
        let record = manifest.files.get(name);
        let chunks = name
            .strip_suffix(".gz")
            .and_then(|download| manifest.sd0_chunks.get(download));
        if chunks.is_some_and(|chunks| deflate::sd0_splices(chunks, size).is_none()) {
            return Ok(false);
        }
        if self.depth == Depth::Quick && size > SMALL_FILE_BYTES && !name.ends_with(".json") {
            return Ok(record.is_none_or(|record| record.size == size));
        }

        let content = BufReader::with_capacity(SMALL_FILE_BYTES as usize, self.paced(file));
        let verdict = match record {
            Some(&record) => matches_record(name, content, record),
            None => self.is_sound(name, content, manifest),
        };
        // A file that cannot be read to its end is of no use, whatever the reason.
        Ok(verdict.unwrap_or(false))
    }

    /// Whether this is a delta that does not go with its base, though each seems whole by itself.
    fn is_broken_delta(
        &self,
        name: &str,
        manifest: &Manifest,
        damages: &[Damage],
    ) -> io::Result<bool> {
        let Some(base_name) = layout::base_of(name) else {
            return Ok(false);
        };
        let is_of_the_pair = |damage: &Damage| damage.file == name || damage.file == base_name;
        if damages.iter().any(is_of_the_pair) {
            return Ok(false);
        }
        let pair = DeltaPair {
            delta: File::open(self.folder.join(name))?,
            base: File::open(self.folder.join(base_name))?,
        };
        let Ok(result) = pair.into_reader() else {
            return Ok(true);
        };
        if self.depth == Depth::Quick || manifest.files.contains_key(name) {
            return Ok(false);
        }
        Ok(io::copy(&mut self.paced(result), &mut io::sink()).is_err())
    }

    /// For a file without a record.
    fn is_sound(&self, name: &str, content: impl BufRead, manifest: &Manifest) -> io::Result<bool> {
        match name.rsplit_once('.') {
            Some((_, "checksum")) => Ok(Checksum::from_xml(&read_all(content)?).is_ok()),
            Some((_, "json")) => Ok(is_json(&read_all(content)?)),
            Some((_, "png")) if name == layout::ICON && manifest.has_our_icon() => {
                Ok(is_png(&read_all(content)?))
            }
            // A small file may inflate to very much.
            _ if self.depth == Depth::Quick => Ok(true),
            Some((download, "gz")) => {
                let mut digest = ContentDigest::default();
                digest.add(self.paced(GzDecoder::new(content)))?;
                let chunks = manifest.sd0_chunks.get(download);
                let agrees_with_chunks = chunks.is_none_or(|chunks| {
                    let adlers = chunks.iter().map(|deflate::Chunk(_, adler)| adler);
                    adlers.eq(&digest.adlers)
                });
                Ok(agrees_with_chunks && self.agrees_with_checksum(download, digest))
            }
            Some((download, "sd0")) => {
                let digest = digest_of_sd0(content)?;
                Ok(self.agrees_with_checksum(download, digest))
            }
            _ => Ok(true),
        }
    }

    /// A checksum file that is missing or unreadable is found for itself.
    fn agrees_with_checksum(&self, download: &str, digest: ContentDigest) -> bool {
        let xml = fs::read(self.folder.join(layout::checksum_of(download))).unwrap_or_default();
        let Ok(checksum) = Checksum::from_xml(&xml) else {
            return true;
        };
        let md5 = u128::from_be_bytes(digest.md5.finalize().into());
        checksum.size == digest.size && u128::from_str_radix(&checksum.md5, 16) == Ok(md5)
    }

    fn paced<R>(&self, reader: R) -> Paced<'a, R> {
        Paced {
            reader,
            pause: self.pause,
        }
    }
}

/// `None` for an error that says nothing about the file, such as too many open files.
pub(super) fn harm_behind(error: &io::Error) -> Option<Harm> {
    match error.kind() {
        ErrorKind::InvalidData => Some(Harm::Changed),
        ErrorKind::PermissionDenied => Some(Harm::Forbidden),
        _ => None,
    }
}

fn missing_files(manifest: &Manifest, present: &BTreeSet<String>) -> Vec<String> {
    let mut expected = manifest.expected_files(present);
    expected.insert(layout::ICON.into());
    expected.extend(present.iter().filter_map(|name| twin_of(name)));
    expected.extend(present.iter().filter_map(|name| layout::base_of(name)));
    expected.difference(present).cloned().collect()
}

/// A download's `.gz` and `.checksum` come together, whoever made them.
fn twin_of(name: &str) -> Option<String> {
    let (download, wrapping) = name.rsplit_once('.')?;
    if ![layout::MESH, layout::GAME_ICON, layout::PHYSICS].contains(&download) {
        return None;
    }
    match wrapping {
        "gz" => Some(layout::checksum_of(download)),
        "checksum" => Some(layout::gzipped(download)),
        _ => None,
    }
}

fn matches_record(name: &str, mut content: impl BufRead, record: FileRecord) -> io::Result<bool> {
    if name.ends_with(".json") {
        let bytes = read_all(content)?;
        return Ok(is_json(&bytes) && FileRecord::of(name, &bytes) == record);
    }
    let mut hasher = crc32fast::Hasher::new();
    let mut size = 0;
    loop {
        let block = content.fill_buf()?;
        let length = block.len();
        if length == 0 {
            let crc32 = hasher.finalize();
            return Ok(FileRecord { size, crc32 } == record);
        }
        hasher.update(block);
        size += length as u64;
        content.consume(length);
    }
}

fn read_all(mut content: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    content.read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_json(bytes: &[u8]) -> bool {
    serde_json::from_slice::<serde_json::Value>(bytes).is_ok()
}

/// Each of a PNG's chunks has a CRC, but the decoder stops before the last.
fn is_png(bytes: &[u8]) -> bool {
    const LAST_CHUNK: &[u8] = b"\0\0\0\0IEND\xAE\x42\x60\x82";
    let picture = image::load_from_memory_with_format(bytes, image::ImageFormat::Png);
    picture.is_ok() && bytes.ends_with(LAST_CHUNK)
}

fn digest_of_sd0(mut stream: impl BufRead) -> io::Result<ContentDigest> {
    let mut header = [0; sd0::HEADER.len()];
    stream.read_exact(&mut header)?;
    if header != *sd0::HEADER {
        return Err(ErrorKind::InvalidData.into());
    }
    let mut digest = ContentDigest::default();
    while !stream.fill_buf()?.is_empty() {
        let mut length = [0; 4];
        stream.read_exact(&mut length)?;
        let chunk = (&mut stream).take(u32::from_le_bytes(length).into());
        digest.add(ZlibDecoder::new(chunk))?;
    }
    Ok(digest)
}

/// Of a download once it is inflated.
#[derive(Default)]
struct ContentDigest {
    md5: Md5,
    size: u64,
    /// For each of the chunks that an sd0 file would have.
    adlers: Vec<u32>,
}

impl ContentDigest {
    fn add(&mut self, mut content: impl Read) -> io::Result<()> {
        loop {
            let chunk = read_all((&mut content).take(sd0::CHUNK as u64))?;
            if chunk.is_empty() {
                return Ok(());
            }
            self.md5.update(&chunk);
            self.size += chunk.len() as u64;
            self.adlers.push(simd_adler32::adler32(&&*chunk));
        }
    }
}

struct Paced<'a, R> {
    reader: R,
    pause: &'a dyn Fn(),
}

impl<R: Read> Read for Paced<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.pause)();
        self.reader.read(buffer)
    }
}
