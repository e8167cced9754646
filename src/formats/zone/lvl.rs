//! A scene: its light, sky, objects and particles. The newer form has these in chunks.

use glam::Vec3;

use super::stream::{Result, Stream};
use super::{ReadError, Source};

pub const LAST_VERSION: u32 = 48;

const CHUNK_MAGIC: [u8; 4] = *b"CHNK";
const CHUNK_HEADER_BYTES: u64 = 20;
const INFO_CHUNK: u32 = 1000;
const ENVIRONMENT_CHUNK: u32 = 2000;
const OBJECTS_CHUNK: u32 = 2001;
const PARTICLES_CHUNK: u32 = 2002;
/// A chunk's data is padded to a multiple of this.
const MAX_PADDING_BYTES: u64 = 16;
const RENDER_HEADER_BYTES: u64 = 64;
/// Other readers say 85, and no real object has such an entry to tell.
const RENDER_ENTRY_BYTES: u64 = 133;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Scene {
    pub is_chunked: bool,
    pub version: u32,
    pub revision: u32,
    /// Only before version 42.
    pub start_position: Option<Vec3>,
    pub object_count: u32,
    pub particle_count: u32,
    pub light_fingerprint: u64,
    pub sky_fingerprint: u64,
    /// 0 if there are none.
    pub particles_fingerprint: u64,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Object {
    pub offset: u64,
    pub id: u64,
    pub lot: i32,
    pub position: Vec3,
    /// W, X, Y and Z.
    pub rotation: [f32; 4],
    pub scale: f32,
    /// As [`super::ldf`] reads them.
    pub settings: String,
    pub has_render_data: bool,
}

/// Calls `visit` for each object.
pub fn read(
    file: &mut dyn Source,
    visit: &mut dyn FnMut(Object),
) -> std::result::Result<Scene, ReadError> {
    let mut reader = Reader {
        stream: Stream::new(file)?,
        scene: Scene::default(),
        visit,
    };
    match reader.read_file() {
        Ok(()) => Ok(reader.scene),
        Err(error) if reader.scene.version > LAST_VERSION => {
            Err(error.with_unknown_version(reader.scene.version))
        }
        Err(error) => Err(error),
    }
}

struct Reader<'a> {
    stream: Stream<'a>,
    scene: Scene,
    visit: &'a mut dyn FnMut(Object),
}

impl Reader<'_> {
    fn read_file(&mut self) -> Result<()> {
        let length = self.stream.left();
        self.scene.is_chunked = self.stream.get::<[u8; 4]>()? == CHUNK_MAGIC;
        self.stream.go_to(0, length)?;
        if self.scene.is_chunked {
            self.read_chunks(length)
        } else {
            self.read_old_form()
        }
    }

    fn read_old_form(&mut self) -> Result<()> {
        let [version, repeated] = self.stream.get::<[u16; 2]>()?;
        if version != repeated {
            let reason = "it starts neither with CHNK nor with a version given twice";
            return Err(ReadError::at(0, reason));
        }
        self.scene.version = version.into();
        let mut lacks_editor_data = false;
        if version >= 32 {
            lacks_editor_data = self.stream.get::<u8>()? != 0;
        }
        if version >= 37 {
            self.scene.revision = self.stream.get()?;
        }
        self.read_light()?;
        self.read_sky()?;
        if version >= 37 && !lacks_editor_data {
            self.stream.skip_counted(1)?;
        }
        self.read_objects()?;

        let may_end_early = version < 40;
        for read_part in [Self::skip_markers, Self::read_particles] {
            if self.stream.left() > 0 || !may_end_early {
                read_part(self)?;
            }
        }
        self.stream.expect_end()
    }

    /// The client finds chunks by the offsets in the first, and a world by going from one to the next.
    /// So the two ways must agree.
    fn read_chunks(&mut self, length: u64) -> Result<()> {
        let (id, mut next) = self.enter_chunk(0, length)?;
        if id != INFO_CHUNK {
            return Err(ReadError::at(
                4,
                format!("its first chunk is {id}, not {INFO_CHUNK}"),
            ));
        }
        self.scene.version = self.stream.get()?;
        self.scene.revision = self.stream.get()?;
        let list_offset = self.stream.position();
        let listed: [u32; 3] = self.stream.get()?;
        self.leave_chunk()?;

        let mut found = [0; 3];
        while next < length {
            let start = next;
            let id;
            (id, next) = self.enter_chunk(start, length)?;
            let is_known = (ENVIRONMENT_CHUNK..=PARTICLES_CHUNK).contains(&id);
            if !is_known || found[(id - ENVIRONMENT_CHUNK) as usize] != 0 {
                return Err(ReadError::at(
                    start,
                    format!("the chunk {id} is unknown or repeated"),
                ));
            }
            found[(id - ENVIRONMENT_CHUNK) as usize] = start;
            match id {
                ENVIRONMENT_CHUNK => self.read_environment(next)?,
                OBJECTS_CHUNK => self.read_objects()?,
                _ => self.read_particles()?,
            }
            self.leave_chunk()?;
        }
        if listed.map(u64::from) != found {
            let reason = format!("it lists its chunks at {listed:?}, but has them at {found:?}");
            return Err(ReadError::at(list_offset, reason));
        }
        Ok(())
    }

    /// Goes to the chunk's data. Returns its id and where it ends.
    fn enter_chunk(&mut self, start: u64, length: u64) -> Result<(u32, u64)> {
        self.stream.go_to(start, length)?;
        if self.stream.get::<[u8; 4]>()? != CHUNK_MAGIC {
            return Err(ReadError::at(start, "a chunk should start here"));
        }
        let [id, _versions, size, data_offset] = self.stream.get::<[u32; 4]>()?;
        let end = start + u64::from(size);
        if end > length {
            let reason =
                format!("it is cut short: the chunk {id} ends at {end}, and it at {length}");
            return Err(ReadError::at(start, reason));
        }
        if !(start + CHUNK_HEADER_BYTES..=end).contains(&data_offset.into()) {
            return Err(ReadError::at(
                start,
                format!("the chunk {id} has its data outside itself"),
            ));
        }
        self.stream.go_to(data_offset.into(), end)?;
        Ok((id, end))
    }

    fn leave_chunk(&self) -> Result<()> {
        match self.stream.left() {
            0..=MAX_PADDING_BYTES => Ok(()),
            left => Err(self
                .stream
                .error(format!("its chunk has {left} bytes after its data"))),
        }
    }

    fn read_environment(&mut self, chunk_end: u64) -> Result<()> {
        let list_offset = self.stream.position();
        let offsets: [u32; 3] = self.stream.get()?;
        let parts = [Self::read_light, Self::read_sky, Self::skip_editor_data];
        let mut furthest = self.stream.position();
        for (offset, read_part) in offsets.into_iter().zip(parts) {
            if offset == 0 {
                continue;
            }
            if !(list_offset..chunk_end).contains(&offset.into()) {
                let reason = format!("the offset {offset} lies outside its chunk");
                return Err(ReadError::at(list_offset, reason));
            }
            self.stream.go_to(offset.into(), chunk_end)?;
            read_part(self)?;
            furthest = furthest.max(self.stream.position());
        }
        self.stream.go_to(furthest, chunk_end)
    }

    fn read_light(&mut self) -> Result<()> {
        const CULLING_ENTRY_BYTES: u64 = 12;
        let version = self.scene.version;
        let stream = &mut self.stream;
        stream.take_fingerprint();
        if version >= 45 {
            let _blend_time: f32 = stream.get()?;
        }
        let _colors_and_direction: [f32; 12] = stream.get()?;
        if version >= 39 {
            let _draw_distances: [f32; 12] = stream.get()?;
        } else if version >= 31 {
            let _fog_distances: [f32; 2] = stream.get()?;
        }
        if version >= 40 {
            stream.skip_counted(CULLING_ENTRY_BYTES)?;
        }
        if version >= 31 {
            let _fog_color: [f32; 3] = stream.get()?;
        }
        if version >= 36 {
            let _sun_color: [f32; 3] = stream.get()?;
        }
        self.scene.light_fingerprint = stream.take_fingerprint();
        if version < 42 {
            self.scene.start_position = Some(stream.get()?);
        }
        if (33..42).contains(&version) {
            let _start_rotation: [f32; 4] = stream.get()?;
        }
        Ok(())
    }

    fn read_sky(&mut self) -> Result<()> {
        let file_name_count = if self.scene.version >= 34 { 6 } else { 1 };
        self.stream.take_fingerprint();
        for _ in 0..file_name_count {
            self.stream.skip_counted(1)?;
        }
        self.scene.sky_fingerprint = self.stream.take_fingerprint();
        Ok(())
    }

    fn skip_editor_data(&mut self) -> Result<()> {
        self.stream.skip_counted(1)
    }

    fn read_objects(&mut self) -> Result<()> {
        self.scene.object_count = self.stream.get()?;
        for _ in 0..self.scene.object_count {
            let object = self.read_object()?;
            (self.visit)(object);
        }
        Ok(())
    }

    fn read_object(&mut self) -> Result<Object> {
        let version = self.scene.version;
        let stream = &mut self.stream;
        let offset = stream.position();
        let id = stream.get()?;
        let lot = stream.get()?;
        if version >= 38 {
            let _node_type: u32 = stream.get()?;
        }
        if version >= 32 {
            let _glom_id: u32 = stream.get()?;
        }
        let mut object = Object {
            offset,
            id,
            lot,
            position: stream.get()?,
            rotation: stream.get()?,
            scale: stream.get()?,
            settings: stream.wide_text()?,
            has_render_data: false,
        };
        if version >= 7 {
            let entry_count = u64::from(stream.get::<u32>()?);
            if entry_count > 0 {
                object.has_render_data = true;
                stream.skip(RENDER_HEADER_BYTES + entry_count * RENDER_ENTRY_BYTES)?;
            }
        }
        Ok(object)
    }

    fn skip_markers(&mut self) -> Result<()> {
        for _ in 0..self.stream.get::<u32>()? {
            let _position: Vec3 = self.stream.get()?;
            let _text = self.stream.wide_text()?;
        }
        Ok(())
    }

    fn read_particles(&mut self) -> Result<()> {
        let version = self.scene.version;
        let stream = &mut self.stream;
        self.scene.particle_count = stream.get()?;
        for _ in 0..self.scene.particle_count {
            stream.take_fingerprint();
            if version >= 43 {
                let _priority: u16 = stream.get()?;
            }
            let _position_and_rotation: [f32; 7] = stream.get()?;
            let _effect_names = stream.wide_text()?;
            if version >= 46 {
                let _settings = stream.wide_text()?;
            } else {
                let _terminator: u16 = stream.get()?;
            }
            let sum = &mut self.scene.particles_fingerprint;
            *sum = sum.wrapping_add(stream.take_fingerprint());
        }
        Ok(())
    }
}
