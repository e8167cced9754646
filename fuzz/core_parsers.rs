//! The core's parsers, each with a good sample. The property tests and the fuzz target share this
//! list.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::io::{self, Cursor};
use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use image::RgbaImage;
use ugc_core::bricks::Design;
use ugc_core::fixtures::zones::Draft;
use ugc_core::fixtures::{self, models::Builder};
use ugc_core::formats::brickdb::{self, BrickDatabase};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::delta::{self, Identity, Origin, Span};
use ugc_core::formats::lxfml::Merger;
use ugc_core::formats::rope::Rope;
use ugc_core::formats::zone::ldf;
use ugc_core::formats::{dds, deflate, fdb, geometry, glb, lxfml, nif, pack, sd0, text};
use ugc_core::geometry::{Placement, Shape};
use ugc_core::icon::{self, Subject};
use ugc_core::modular::{Catalog, Combination};
use ugc_core::property::Plot;
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Threads;
use ugc_core::zones::{self, Layered, Limits, SentFile, Set, Zone, ZonePath};

const MAX_INFLATED_BYTES: usize = 1 << 20;
const PACKED_NAME: &str = "client/res/a.txt";
const DELTA_BASE: &[u8] = b"a base of a few words";
const VERSION_4: &str = r#"<LXFML><Scene><Model><Group angle="90" ay="1" tx="1">
    <Part designID="3001" materialID="21" angle="9" az="1">
        <SubMaterial surfaceID="1" materialID="1"/>
    </Part>
</Group></Model></Scene></LXFML>"#;
const VERSION_2: &str = r#"<LXFML><Models><Model y="1"><Group angle="90" ay="1" rotPivX="1">
    <Brick brickID="3001b" materialID="21" angle="9" az="1" rotPivY="2" x="1">
        <SubBrick surfaceID="1" materialID="1"/>
    </Brick>
</Group></Model></Models></LXFML>"#;
const PRIMITIVE: &str = r#"<LEGOPrimitive>
    <Annotations><Annotation aliases="1;2"/></Annotations>
    <Flex><Bone angle="9" ay="1"/></Flex>
    <Collision><Box sX="1" sY="1" sZ="1"/><Sphere radius="1"/></Collision>
</LEGOPrimitive>"#;
const MATERIALS: &str = r#"<Materials>
    <Material MatID="1" Red="9" MaterialType="glitter"/>
</Materials>"#;

pub struct Parser {
    pub name: &'static str,
    pub sample: Vec<u8>,
    /// How many of the sample's prefixes are whole files themselves.
    pub whole_prefixes: usize,
    /// This also puts what was read to use, since a parser must let nothing through that breaks its
    /// callers.
    pub accepts: fn(&[u8]) -> bool,
}

impl Parser {
    fn new(name: &'static str, sample: impl Into<Vec<u8>>, accepts: fn(&[u8]) -> bool) -> Self {
        Self {
            name,
            sample: sample.into(),
            whole_prefixes: 0,
            accepts,
        }
    }

    fn with_whole_prefixes(mut self, count: usize) -> Self {
        self.whole_prefixes = count;
        self
    }
}

/// The fuzz target picks a parser by its position here, so new ones go last.
pub static PARSERS: LazyLock<Vec<Parser>> = LazyLock::new(|| {
    let model = one_brick();
    let lxf = fixtures::zip(&vec![("A.LXFML".into(), model.clone())]);
    let entries = [pack::Entry {
        path: PACKED_NAME.into(),
        content: b"abc",
        compressed: true,
    }];
    let index = pack::write_index(&[("a.pk", &entries)]);
    let checksum = Checksum::of(b"abc").to_xml();
    vec![
        Parser::new("lxfml-5", model.clone(), accepts_model).with_whole_prefixes(1),
        Parser::new("lxfml-4", VERSION_4, accepts_model),
        Parser::new("sd0", sd0::write(&model), accepts_model),
        Parser::new("lxf", lxf, accepts_model).with_whole_prefixes(2),
        Parser::new("gzip", deflate::gzip_now(&model).bytes, accepts_gzip),
        Parser::new(
            "geometry",
            geometry::write(&flex_surface()),
            accepts_geometry,
        ),
        Parser::new("primitive", PRIMITIVE, accepts_primitive),
        Parser::new("materials", MATERIALS, accepts_materials),
        Parser::new("brickdb", brick_database(), accepts_brickdb).with_whole_prefixes(2),
        Parser::new("nif", textured_nif(), accepts_nif),
        Parser::new("dds", dds::write(&RgbaImage::new(6, 6)), accepts_dds),
        Parser::new("pack", pack::write_pack(&entries), accepts_pack),
        Parser::new("pack-index", index, accepts_pack_index),
        Parser::new("fdb", client_database(), accepts_fdb),
        Parser::new("checksum", checksum, accepts_checksum).with_whole_prefixes(12),
        Parser::new("modules", "1:4713+1:4714", accepts_modules).with_whole_prefixes(12),
        Parser::new("delta", small_delta(), accepts_delta),
        Parser::new("lxfml-merge", one_brick(), accepts_for_merging).with_whole_prefixes(1),
        Parser::new("plot", "0 9 0 4 9 0 4 9 4", accepts_plot),
        Parser::new("lxfml-2", VERSION_2, accepts_model),
        zone_parser("luz", accepts_zone_index),
        zone_parser("lvl", accepts_scene),
        Parser::new("lvl-old", old_scene(), accepts_scene),
        zone_parser("raw", accepts_terrain),
        zone_parser("lutriggers", accepts_triggers).with_whole_prefixes(1),
        Parser::new("ldf", "a=0:b\nc=3:-1e3", accepts_ldf).with_whole_prefixes(3),
    ]
});

fn accepts_model(bytes: &[u8]) -> bool {
    lxfml::read(bytes, MAX_INFLATED_BYTES).is_ok_and(|model| !model.parts.is_empty())
}

/// Whatever it has taken must come out as well-formed XML.
fn accepts_for_merging(bytes: &[u8]) -> bool {
    let place = Placement::at(Vec3::ONE);
    let merged = Merger::default().add(bytes, MAX_INFLATED_BYTES, &place, &Threads::new(1));
    let Ok(bricks) = merged else {
        return false;
    };
    let document = [Merger::HEAD, &bricks, Merger::TAIL].concat();
    if let Err(error) = lxfml::read(document.as_bytes(), usize::MAX) {
        assert!(!error.0.contains("the XML"), "{error}");
    }
    !bricks.is_empty()
}

fn accepts_plot(bytes: &[u8]) -> bool {
    let plot = Plot::parse(&text::decode(bytes));
    plot.is_some_and(|plot| !glb::write(&plot.ground()).is_empty())
}

fn accepts_gzip(bytes: &[u8]) -> bool {
    deflate::gunzip(bytes, MAX_INFLATED_BYTES).is_ok()
}

fn accepts_geometry(bytes: &[u8]) -> bool {
    let Ok(surface) = geometry::read(bytes) else {
        return false;
    };
    let design = Design::new(vec![surface]).simplified(0.05);
    if let Some(bent) = design.bent(&[Placement::IDENTITY]) {
        black_box(bent.traceable());
    }
    true
}

fn accepts_primitive(bytes: &[u8]) -> bool {
    brickdb::read_primitive(bytes).is_ok()
}

fn accepts_materials(bytes: &[u8]) -> bool {
    brickdb::read_materials(bytes).is_ok()
}

fn accepts_brickdb(bytes: &[u8]) -> bool {
    let Ok(database) = BrickDatabase::open(bytes.to_vec()) else {
        return false;
    };
    let materials = database.materials();
    let primitive = database.primitive(1);
    let aliases = database.aliases();
    materials.is_ok() && primitive.is_ok() && !aliases.is_empty()
}

fn accepts_nif(bytes: &[u8]) -> bool {
    let Ok(scene) = nif::read(bytes, 0) else {
        return false;
    };
    black_box(glb::write(&scene));
    let tiny = IconSettings {
        icon_size: 8,
        ..IconSettings::default()
    };
    icon::draw(&Subject::of_stored_model(&scene), &tiny, &Threads::new(1)).is_ok()
}

fn accepts_dds(bytes: &[u8]) -> bool {
    dds::read(bytes).is_ok()
}

fn accepts_pack(bytes: &[u8]) -> bool {
    let file = pack::read_file(&mut Cursor::new(bytes), pack::name_key(PACKED_NAME));
    matches!(file, Ok(Some(_)))
}

fn accepts_pack_index(bytes: &[u8]) -> bool {
    let key = pack::name_key(PACKED_NAME);
    pack::Index::read(bytes).is_ok_and(|index| index.pack_of(key).is_some())
}

fn accepts_fdb(bytes: &[u8]) -> bool {
    let catalog = Catalog::from_fdb(bytes);
    let last_table = fdb::select(bytes, "RenderComponent", &["id"]);
    catalog.is_ok() && last_table.is_ok()
}

fn accepts_checksum(bytes: &[u8]) -> bool {
    Checksum::from_xml(bytes).is_ok()
}

fn accepts_modules(bytes: &[u8]) -> bool {
    Combination::parse(&text::decode(bytes)).is_ok_and(|combination| combination.id() > 0)
}

fn accepts_delta(bytes: &[u8]) -> bool {
    let reader = delta::Reader::new(bytes, DELTA_BASE, Identity::of(DELTA_BASE));
    reader.is_ok_and(|mut reader| io::copy(&mut reader, &mut io::sink()).is_ok())
}

static SMALL_ZONE: LazyLock<BTreeMap<String, Vec<u8>>> = LazyLock::new(|| small_zone().files());

fn small_zone() -> Draft {
    let mut draft = Draft::island();
    draft.terrain.side = 2;
    draft.scenes.truncate(1);
    draft.scenes[0].objects.truncate(2);
    draft
}

fn zone_file(extension: &str) -> String {
    format!("own/island/island.{extension}")
}

fn zone_parser(extension: &'static str, accepts: fn(&[u8]) -> bool) -> Parser {
    Parser::new(
        extension,
        SMALL_ZONE[&zone_file(extension)].clone(),
        accepts,
    )
}

fn old_scene() -> Vec<u8> {
    let mut draft = small_zone();
    draft.scenes[0].is_chunked = false;
    draft.scenes[0].version = 41;
    draft.files()[&zone_file("lvl")].clone()
}

fn accepts_zone_index(bytes: &[u8]) -> bool {
    accepts_in_zone("luz", bytes)
}

fn accepts_scene(bytes: &[u8]) -> bool {
    accepts_in_zone("lvl", bytes)
}

fn accepts_terrain(bytes: &[u8]) -> bool {
    accepts_in_zone("raw", bytes)
}

fn accepts_triggers(bytes: &[u8]) -> bool {
    accepts_in_zone("lutriggers", bytes)
}

/// A set that passes the check must load, and whatever loads is compared and drawn.
fn accepts_in_zone(extension: &str, bytes: &[u8]) -> bool {
    let path = ZonePath::from_table(&zone_file("luz")).unwrap();
    let mut files = SMALL_ZONE.clone();
    files.insert(zone_file(extension), bytes.to_vec());
    let sent = files.keys().map(|name| SentFile {
        name: name.clone(),
        bytes: 0,
    });
    let set = Set {
        zone: &path,
        sent: &Vec::from_iter(sent),
        content: &files,
    };
    let limits = Limits {
        max_file_bytes: 1,
        max_total_bytes: 1,
        max_files: 9,
        max_objects: 9,
    };
    let is_passed = zones::check(&set, Some(&*SMALL_ZONE), &limits).ok;

    let layered = Layered(vec![&files, &*SMALL_ZONE]);
    let Ok(new) = Zone::load(&path, &layered) else {
        assert!(!is_passed);
        return false;
    };
    let old = Zone::load(&path, &*SMALL_ZONE).unwrap();
    let difference = zones::compare(&old, &new, 9).unwrap();
    black_box(zones::draw_map(&new, Some(&difference), 16).unwrap());
    is_passed
}

fn accepts_ldf(bytes: &[u8]) -> bool {
    ldf::read(&text::decode(bytes)).is_ok()
}

/// It has every kind of instruction.
fn small_delta() -> Vec<u8> {
    let result = [b"own base".as_slice(), &[1; 32], &[2; 16], &[1; 16]].concat();
    let copied = Span {
        range: 4..8,
        origin: Origin::Base(2),
    };
    let colors = Span {
        range: 8..result.len(),
        origin: Origin::Colors,
    };
    let base = Rope::of(DELTA_BASE);
    let delta = delta::write(
        &base,
        &Rope::of(&result),
        &[copied, colors],
        &Threads::new(1),
    );
    delta.expect("plain threads never cancel")
}

fn one_brick() -> Vec<u8> {
    let mut builder = Builder::default();
    builder.put(fixtures::Kind::Brick, [2, 2], [0; 3], 21);
    lxfml::write(&builder.model).into_bytes()
}

fn brick_database() -> Vec<u8> {
    fixtures::zip(&vec![
        ("Materials.xml".into(), MATERIALS.into()),
        ("Primitives/1.xml".into(), PRIMITIVE.into()),
    ])
}

fn client_database() -> Vec<u8> {
    let mut files = fixtures::client_files().into_iter();
    let file = files.find(|(name, _)| name == "cdclient.fdb");
    let (_, content) = file.expect("the built-in client has a database");
    content
}

fn flex_surface() -> geometry::Surface {
    geometry::Surface {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z],
        normals: vec![Vec3::Y; 4],
        triangles: vec![[0, 1, 2], [0, 3, 1]],
        weights: vec![vec![(0, 1.0)]; 4],
    }
}

fn textured_nif() -> Vec<u8> {
    let shape = Shape {
        positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y],
        normals: vec![Vec3::Z; 3],
        colors: vec![[1.0; 4]; 3],
        uvs: vec![Vec2::ZERO, Vec2::X, Vec2::Y],
        triangles: vec![[0, 1, 2]],
        ..Shape::default()
    };
    let mut file = nif::Builder::default();
    let mut properties = file.properties(nif::Material::default());
    properties.push(file.texturing(&nif::Texturing {
        file_name: "a.dds",
        mipmaps: &[RgbaImage::new(2, 2)],
        decal: true,
    }));
    let shape = file.shape("S21_Glitter_Model", &shape, &shape.colors, &properties);
    let level = file.node("LOD_0", Vec3::X, &[shape]);
    let group = file.lod_node("Group", &[level], &[[0.0, 9.0]]);
    file.finish("Root", &[group])
}
