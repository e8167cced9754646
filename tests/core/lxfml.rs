use std::io::Write;

use glam::Vec3;
use proptest::prelude::*;
use ugc_core::fixtures::{self, models};
use ugc_core::formats::lxfml::{self, Model, Part};
use ugc_core::formats::sd0;
use ugc_core::geometry::Placement;

use crate::requirements::seeded;

fn read(bytes: impl AsRef<[u8]>) -> Result<Model, String> {
    lxfml::read(bytes.as_ref(), 32 << 20).map_err(|error| error.0)
}

fn with_bone(attributes: &str) -> String {
    format!(
        r#"<LXFML><!-- café --><Bricks><Brick><Part designID="3001" materials="21,0"><Bone {attributes}/></Part></Brick></Bricks></LXFML>"#
    )
}

#[test]
fn version_5_has_the_axes_as_columns() {
    let part = read(with_bone(r#"transformation="0,0,-1,0,1,0,1,0,0,10,2,3""#))
        .unwrap()
        .parts
        .remove(0);
    assert_eq!(
        part.bones[0].apply(Vec3::new(1.0, 2.0, 3.0)),
        Vec3::new(13.0, 4.0, 2.0)
    );
    assert_eq!([0, 1, 5].map(|surface| part.material(surface)), [21; 3]);
}

#[test]
fn version_4_applies_the_part_and_then_its_groups() {
    let text = r#"<LXFML><Scene><Model><Group angle="90" ay="1" tx="1"><Part designID="3001" materialID="21" angle="90" az="2" ty="2" tz="4">
        <SubMaterial surfaceID="2" materialID="24"/></Part></Group><Part designID="3002"/></Model></Scene></LXFML>"#;
    let parts = read(text).unwrap().parts;
    assert!(
        parts[0].bones[0]
            .apply(Vec3::X)
            .abs_diff_eq(Vec3::new(5.0, 3.0, 0.0), 1e-5)
    );
    assert_eq!(
        [0, 1, 2].map(|surface| parts[0].material(surface)),
        [21, 21, 24]
    );
    assert_eq!(
        (parts[1].bones[0], parts[1].material(0)),
        (Placement::IDENTITY, 26)
    );
}

#[test]
fn later_versions_lose_their_suffixes_and_stickers() {
    let text = r#"<LXFML><Bricks><Brick><Part designID="3001;G" materials="194:0,21:0"><Bone tx="2"/></Part>
        <Part designID="9" partType="sticker"><Bone tx="7"/></Part></Brick></Bricks><Groups><Brick brickRef="1"/></Groups></LXFML>"#;
    assert_eq!(
        read(text).unwrap().parts,
        [Part {
            design: 3001,
            materials: vec![194, 21],
            bones: vec![Placement::at(Vec3::X * 2.0)]
        }]
    );
}

#[test]
fn every_wrapping_and_encoding_gives_the_same_model() {
    let text = with_bone(r#"transformation="1,0,0,0,1,0,0,0,1,4,5,6""#);
    let utf16 = |mark: &str, order: fn(u16) -> [u8; 2]| {
        format!("{mark}{text}")
            .encode_utf16()
            .flat_map(order)
            .collect::<Vec<u8>>()
    };
    let mut zlib = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::best());
    zlib.write_all(text.as_bytes()).unwrap();
    for (form, bytes) in [
        ("sd0", sd0::write(text.as_bytes())),
        (
            "sd0 with padding",
            [sd0::write(text.as_bytes()), vec![0; 9]].concat(),
        ),
        ("zlib", zlib.finish().unwrap()),
        (
            "lxf",
            fixtures::zip(&vec![
                ("IMAGE100.PNG".into(), vec![1]),
                ("Image100.LxFml".into(), text.clone().into()),
            ]),
        ),
        (
            "BOM, blanks and NULs",
            format!("\u{feff} \r\n{text}\0\0\0").into(),
        ),
        (
            "Latin-1",
            text.chars().map(|character| character as u8).collect(),
        ),
        ("UTF-16 LE", utf16("\u{feff}", u16::to_le_bytes)),
        ("UTF-16 BE", utf16("\u{feff}", u16::to_be_bytes)),
        ("UTF-16 without a mark", utf16("", u16::to_le_bytes)),
        (
            "lower case and spaces",
            text.to_lowercase().replace(',', " , ").into(),
        ),
    ] {
        assert_eq!(read(bytes).unwrap(), read(&text).unwrap(), "{form}");
    }
    for empty in [
        &b""[..],
        sd0::HEADER,
        b"<LXFML/>",
        b"<LXFML><Bricks/></LXFML>",
    ] {
        assert_eq!(read(empty), Ok(Model::default()));
    }
}

#[test]
fn each_flaw_has_its_own_message() {
    let stream = sd0::write(lxfml::write(&models::town(3000)).as_bytes());
    let first_chunk_end = 9 + u32::from_le_bytes(stream[5..9].try_into().unwrap()) as usize;
    for (bytes, expected) in [
        (stream[..100].to_vec(), "sd0 chunk 1 declares"),
        (
            stream[..first_chunk_end].to_vec(),
            "the sd0 stream stops after chunk 1",
        ),
        (
            vec![0xC3, 0x11, 0x9F, 0x42],
            "not sd0, zlib, an .lxf zip or XML",
        ),
        (
            with_bone(r#"transformation="1,0,0""#).into(),
            "line 1: the transformation of brick 1 (design 3001) has 3 numbers instead of 12",
        ),
        (
            with_bone(r#"transformation="1,0,0,0,1,0,0,0,1,NaN,0,0""#).into(),
            "brick 1 (design 3001) is not finite",
        ),
        (
            with_bone(r#"transformation="1,0,0,0,1,0,0,0,1,x,0,0""#).into(),
            "holds \"x\", which is not a number",
        ),
        (
            with_bone(r#"transformation="0,0,0,0,0,0,0,0,0,0,0,0""#).into(),
            "flattens the brick",
        ),
        (with_bone(r#"angle="inf""#).into(), "is not finite"),
        (
            "<LXFML>\n<Bricks>".into(),
            "line 2: the XML ends inside the element \"Bricks\"",
        ),
        ("<html/>".into(), "the root element is not LXFML"),
        (
            r#"<LXFML><Models><Model><Group><Brick brickID="1"/></Group></Model></Models></LXFML>"#
                .into(),
            "version 2 is not supported",
        ),
        (
            format!("<LXFML><Scene>{}", "<Group>".repeat(100_000)).into(),
            "nest more than 64 deep",
        ),
    ] {
        let error = read(bytes).unwrap_err();
        assert!(error.contains(expected), "{error:?} lacks {expected:?}");
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn models_round_trip(parts in prop::collection::vec((any::<u32>(), prop::collection::vec(any::<u32>(), 1..4), prop::collection::vec(prop::array::uniform4(-500f32..500.0), 1..4)), 0..10)) {
        let bone = |[x, y, z, angle]: [f32; 4]| Placement::from_axis_angle(Vec3::new(x, y, z), angle, Vec3::new(z, x, y));
        let model = Model { parts: parts.into_iter().map(|(design, materials, bones)| Part { design, materials, bones: bones.into_iter().map(bone).collect() }).collect() };
        prop_assert_eq!(read(lxfml::write(&model)), Ok(model));
    }
}
