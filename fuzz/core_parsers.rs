//! The core's parsers, each with a good sample. The property tests and the fuzz target share this list.

use std::io::Cursor;
use std::sync::LazyLock;

use glam::{Vec2, Vec3};
use image::RgbaImage;
use ugc_core::bricks::Design;
use ugc_core::fixtures::{self, models::Builder};
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{brickdb, dds, deflate, fdb, geometry, glb, lxfml, nif, pack, sd0};
use ugc_core::geometry::{Placement, Shape};
use ugc_core::icon::{self, Subject};
use ugc_core::modular::{Catalog, Combination};
use ugc_core::settings::IconSettings;
use ugc_core::supervisor::Threads;

const LIMIT: usize = 1 << 20;
const PACKED_NAME: &str = "client/res/a.txt";
const VERSION_4: &str = r#"<LXFML><Scene><Model><Group angle="90" ay="1" tx="1"><Part designID="3001" materialID="21" angle="9" az="1"><SubMaterial surfaceID="1" materialID="1"/></Part></Group></Model></Scene></LXFML>"#;
const PRIMITIVE: &str = r#"<LEGOPrimitive><Annotations><Annotation aliases="1;2"/></Annotations><Flex><Bone angle="9" ay="1"/></Flex><Collision><Box sX="1" sY="1" sZ="1"/><Sphere radius="1"/></Collision></LEGOPrimitive>"#;

pub struct Parser {
    pub name: &'static str,
    pub sample: Vec<u8>,
    /// How many of the sample's prefixes are whole files themselves.
    pub whole_prefixes: usize,
    /// Also puts what was read to use, since a parser's job is to let nothing through that breaks its callers.
    pub accepts: fn(&[u8]) -> bool,
}

pub static PARSERS: LazyLock<Vec<Parser>> = LazyLock::new(|| {
    let parser = |name, sample, whole_prefixes, accepts| Parser {
        name,
        sample,
        whole_prefixes,
        accepts,
    };
    let model = lxfml::write(
        &Builder::default()
            .put(fixtures::Kind::Brick, [2, 2], [0; 3], 21)
            .model,
    )
    .into_bytes();
    let reads_model: fn(&[u8]) -> bool =
        |bytes| lxfml::read(bytes, LIMIT).is_ok_and(|model| !model.parts.is_empty());
    let entries = [pack::Entry {
        path: PACKED_NAME.into(),
        content: b"abc",
        compressed: true,
    }];
    let database = fixtures::client_files()
        .into_iter()
        .find(|(name, _)| name == "cdclient.fdb")
        .expect("the built-in client has one")
        .1;
    let materials =
        br#"<Materials><Material MatID="1" Red="9" MaterialType="glitter"/></Materials>"#;
    vec![
        parser("lxfml-5", model.clone(), 1, reads_model),
        parser("lxfml-4", VERSION_4.into(), 0, reads_model),
        parser("sd0", sd0::write(&model), 0, reads_model),
        parser(
            "lxf",
            fixtures::zip(&vec![("A.LXFML".into(), model.clone())]),
            2,
            reads_model,
        ),
        parser("gzip", deflate::gzip_now(&model).bytes, 0, |bytes| {
            deflate::gunzip(bytes, LIMIT).is_ok()
        }),
        parser("geometry", geometry::write(&flex_surface()), 0, |bytes| {
            let prepare = |design: Design| {
                design
                    .simplified(0.05)
                    .bent(&[Placement::IDENTITY])
                    .map(|bent| bent.traceable().outline_points.len())
            };
            geometry::read(bytes)
                .map(|surface| prepare(Design::new(vec![surface])))
                .is_ok()
        }),
        parser("primitive", PRIMITIVE.into(), 0, |bytes| {
            brickdb::read_primitive(bytes).is_ok()
        }),
        parser("materials", materials.into(), 0, |bytes| {
            brickdb::read_materials(bytes).is_ok()
        }),
        parser(
            "brickdb",
            fixtures::zip(&vec![
                ("Materials.xml".into(), materials.into()),
                ("Primitives/1.xml".into(), PRIMITIVE.into()),
            ]),
            2,
            |bytes| {
                brickdb::BrickDatabase::open(bytes.to_vec()).is_ok_and(|found| {
                    found.materials().is_ok()
                        & found.primitive(1).is_ok()
                        & !found.aliases().is_empty()
                })
            },
        ),
        parser("nif", textured_nif(), 0, |bytes| {
            let Ok(scene) = nif::read(bytes, 0) else {
                return false;
            };
            glb::write(&scene);
            icon::draw(
                &Subject::of_stored_model(&scene),
                &IconSettings {
                    icon_size: 8,
                    ..IconSettings::default()
                },
                &Threads::new(1),
            )
            .is_ok()
        }),
        parser("dds", dds::write(&RgbaImage::new(6, 6)), 0, |bytes| {
            dds::read(bytes).is_ok()
        }),
        parser("pack", pack::write_pack(&entries), 0, |bytes| {
            pack::read_file(&mut Cursor::new(bytes), pack::name_key(PACKED_NAME))
                .is_ok_and(|file| file.is_some())
        }),
        parser(
            "pack-index",
            pack::write_index(&[("a.pk", &entries)]),
            0,
            |bytes| {
                pack::Index::read(bytes)
                    .is_ok_and(|index| index.pack_of(pack::name_key(PACKED_NAME)).is_some())
            },
        ),
        parser("fdb", database, 0, |bytes| {
            Catalog::from_fdb(bytes).is_ok()
                & fdb::select(bytes, "RenderComponent", &["id"]).is_ok()
        }),
        parser(
            "checksum",
            Checksum::of(b"abc").to_xml().into_bytes(),
            12,
            |bytes| Checksum::from_xml(bytes).is_ok(),
        ),
        parser("modules", b"1:4713+1:4714".into(), 12, |bytes| {
            Combination::parse(&String::from_utf8_lossy(bytes)).is_ok_and(|found| found.id() > 0)
        }),
    ]
});

fn flex_surface() -> geometry::Surface {
    let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::Z];
    geometry::Surface {
        normals: vec![Vec3::Y; 4],
        positions,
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
