//! The last step: a finished mesh becomes the compressed files that are stored and served.

use std::time::Instant;

use image::RgbaImage;

use crate::formats::checksum::Checksum;
use crate::formats::deflate::{self, Chunk, Gzipped};
use crate::formats::rope::Rope;
use crate::formats::{dds, nif, png};
use crate::geometry::Mesh;
use crate::icon::{self, Subject};
use crate::settings::IconSettings;
use crate::stats::Milliseconds;
use crate::supervisor::{self, Cancelled, Supervisor};

/// A file that the game client downloads, in the one form that serves both of its download modes.
pub struct Download {
    pub gzip: Vec<u8>,
    pub chunks: Vec<Chunk>,
    pub checksum: Checksum,
}

impl Download {
    pub(super) fn of(content: &[u8], supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        let content = Rope::of(content);
        let gzipped = deflate::gzip(&content, &[], supervisor)?;
        let checksum = Checksum::of_large(&content, supervisor)?;
        Ok(Self::new(gzipped, checksum))
    }

    fn new(gzipped: Gzipped, checksum: Checksum) -> Self {
        Self {
            gzip: gzipped.bytes,
            chunks: gzipped.chunks,
            checksum,
        }
    }
}

pub struct IconFiles {
    pub png: Vec<u8>,
    pub dds: Download,
}

impl IconFiles {
    pub fn of(picture: &RgbaImage, supervisor: &dyn Supervisor) -> Result<Self, Cancelled> {
        Ok(Self {
            png: png::write(picture),
            dds: Download::of(&dds::write_pausing(picture, supervisor), supervisor)?,
        })
    }
}

/// How the nearest level without its baked light is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnlitForm {
    /// The whole NIF, gzipped.
    Gzip,
    /// A [delta](crate::formats::delta) whose base is the inflated lit NIF.
    Delta,
}

pub(super) struct Encoded {
    pub nif: Download,
    pub unlit_nif: Vec<u8>,
    pub icon: IconFiles,
    pub icon_time: Milliseconds,
    /// All of the step's time but the icon's.
    pub compress_time: Milliseconds,
}

pub(super) fn encode(
    mesh: Mesh,
    unlit_form: UnlitForm,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<Encoded, Cancelled> {
    let start = Instant::now();
    let mut icon_time = Milliseconds::default();
    let lit = nif::write_model_pausing(&mesh, supervisor);
    // Hashing cannot be shared out, so it runs beside the deflating, which takes up any thread that
    // falls free.
    let (gzipped, checksum, icon) = side_by_side(
        supervisor,
        || deflate::gzip(&lit.file.bytes, &lit.file.common, supervisor),
        || Checksum::of_large(&lit.file.bytes, supervisor),
        || icon_time.time(|| draw_icon(&mesh, settings, supervisor)),
    )?;
    let unlit = nif::write_unlit_pausing(&mesh, supervisor);
    let unlit_nif = match unlit_form {
        UnlitForm::Gzip => deflate::gzip_sharing(
            &unlit.file.bytes,
            &unlit.file.common,
            &gzipped,
            &lit.file.common,
            supervisor,
        )?,
        UnlitForm::Delta => nif::write_unlit_delta(&lit, &unlit, supervisor)?,
    };
    let Milliseconds(spent_on_icon) = icon_time;
    Ok(Encoded {
        nif: Download::new(gzipped, checksum),
        unlit_nif,
        icon,
        icon_time,
        compress_time: Milliseconds(start.elapsed().saturating_sub(spent_on_icon)),
    })
}

fn draw_icon(
    mesh: &Mesh,
    settings: &IconSettings,
    supervisor: &dyn Supervisor,
) -> Result<IconFiles, Cancelled> {
    let picture = icon::draw(&Subject::of_mesh(mesh), settings, supervisor)?;
    IconFiles::of(&picture, supervisor)
}

/// Starts three tasks in order, on as many threads as can be borrowed.
fn side_by_side<A: Send, B: Send, C: Send>(
    supervisor: &dyn Supervisor,
    first: impl FnOnce() -> Result<A, Cancelled> + Send,
    second: impl FnOnce() -> Result<B, Cancelled> + Send,
    third: impl FnOnce() -> Result<C, Cancelled> + Send,
) -> Result<(A, B, C), Cancelled> {
    let mut first_result = Err(Cancelled);
    let mut second_result = Err(Cancelled);
    let mut third_result = Err(Cancelled);
    let tasks: Vec<Box<dyn FnOnce() + Send>> = vec![
        Box::new(|| first_result = first()),
        Box::new(|| second_result = second()),
        Box::new(|| third_result = third()),
    ];
    supervisor::map_items(supervisor, tasks, |task| task())?;
    Ok((first_result?, second_result?, third_result?))
}
