//! Reading LXFML: its versions, wrappings and encodings, and what each flaw is called.

use std::io::Write;

use flate2::Compression;
use flate2::write::ZlibEncoder;
use glam::Vec3;
use proptest::collection::vec;
use proptest::prelude::*;
use ugc_core::fixtures::{self, models};
use ugc_core::formats::lxfml::{self, Model, Part};
use ugc_core::formats::{Malformed, sd0, text};
use ugc_core::geometry::Placement;

use crate::requirements::seeded;
use crate::support::{Bench, bricks};

fn read(bytes: impl AsRef<[u8]>) -> Result<Model, Malformed> {
    lxfml::read(bytes.as_ref(), 32 << 20)
}

fn with_bone(attributes: &str) -> String {
    format!(
        "<LXFML><!-- café --><Bricks><Brick>\
         <Part designID=\"3001\" materials=\"21,0\"><Bone {attributes}/></Part>\
         </Brick></Bricks></LXFML>"
    )
}

fn with_transformation(numbers: &str) -> String {
    with_bone(&format!("transformation=\"{numbers}\""))
}

fn in_latin_1(text: &str) -> Vec<u8> {
    text.chars().map(|character| character as u8).collect()
}

fn in_utf_16(text: &str, byte_order: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(byte_order).collect()
}

fn in_zlib(text: &str) -> Vec<u8> {
    let mut encoder = ZlibEncoder::new(Vec::new(), Compression::best());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn in_lxf(text: &str) -> Vec<u8> {
    fixtures::zip(&vec![
        ("IMAGE100.PNG".into(), vec![1]),
        ("Image100.LxFml".into(), text.into()),
    ])
}

#[test]
fn version_5_has_the_axes_as_columns() {
    let model = read(with_transformation("0,0,-1,0,1,0,1,0,0,10,2,3")).unwrap();
    let part = &model.parts[0];
    let placed = part.bones[0].apply(Vec3::new(1.0, 2.0, 3.0));
    assert_eq!(placed, Vec3::new(13.0, 4.0, 2.0));
    assert_eq!([0, 1, 5].map(|surface| part.material(surface)), [21; 3]);
}

#[test]
fn version_4_applies_the_part_and_then_its_groups() {
    let text = r#"<LXFML><Scene><Model>
        <Group angle="90" ay="1" tx="1">
            <Part designID="3001" materialID="21" angle="90" az="2" ty="2" tz="4">
                <SubMaterial surfaceID="2" materialID="24"/>
            </Part>
        </Group>
        <Part designID="3002"/>
    </Model></Scene></LXFML>"#;
    let parts = read(text).unwrap().parts;

    let grouped = &parts[0];
    let placed = grouped.bones[0].apply(Vec3::X);
    assert!(
        placed.abs_diff_eq(Vec3::new(5.0, 3.0, 0.0), 1e-5),
        "{placed}"
    );
    assert_eq!(
        [0, 1, 2].map(|surface| grouped.material(surface)),
        [21, 21, 24]
    );

    let bare = &parts[1];
    assert_eq!(bare.bones[0], Placement::IDENTITY);
    assert_eq!(bare.material(0), 26);
}

#[test]
fn version_2_turns_each_element_about_its_pivot_and_then_moves_it() {
    let text = r#"<LXFML majorVersion="2"><Models><Model y="10">
        <Group angle="90" ay="1" rotPivX="1" z="5">
            <Brick brickID="3001" materialID="21" angle="180" az="1" rotPivY="1" x="2">
                <SubBrick materialID="21" surfaceID="0"/>
                <SubBrick materialID="24" surfaceID="1"/>
            </Brick>
        </Group>
        <Brick brickID="3002" materialID="23"/>
    </Model></Models></LXFML>"#;
    let parts = read(text).unwrap().parts;

    // The brick takes (1, 0, 0) to (1, 2, 0), which lies on the axis of the group's turn.
    let placed = parts[0].bones[0].apply(Vec3::X);
    assert!(
        placed.abs_diff_eq(Vec3::new(1.0, 12.0, 5.0), 1e-5),
        "{placed}"
    );
    let origin = parts[0].bones[0].translation;
    assert!(
        origin.abs_diff_eq(Vec3::new(1.0, 12.0, 4.0), 1e-5),
        "{origin}"
    );
    assert_eq!(
        (parts[0].design, &parts[0].materials),
        (3001, &vec![21, 24])
    );
    assert_eq!(parts[1].bones, [Placement::at(Vec3::Y * 10.0)]);
}

#[test]
fn a_group_of_version_2_whose_offset_only_undoes_its_pivot_stays_on_that_pivot() {
    let turned = r#"angle="90" ay="1" rotPivX="3" x="-3" z="-3""#;
    let text = format!(
        r#"<LXFML><Models><Model>
            <Group {turned}><Brick brickID="1" x="3"/></Group>
            <Brick brickID="2" {turned}/>
        </Model></Models></LXFML>"#
    );
    let parts = read(text).unwrap().parts;
    let [on_hinge, by_itself] = [0, 1].map(|index| parts[index].bones[0].translation);
    assert!(on_hinge.abs_diff_eq(Vec3::X * 3.0, 1e-5), "{on_hinge}");
    assert!(by_itself.abs_diff_eq(Vec3::ZERO, 1e-5), "{by_itself}");
}

#[test]
fn later_versions_lose_their_suffixes_and_stickers() {
    let text = r#"<LXFML>
        <Bricks><Brick>
            <Part designID="3001;G" materials="194:0,21:0"><Bone tx="2"/></Part>
            <Part designID="9" partType="sticker"><Bone tx="7"/></Part>
        </Brick></Bricks>
        <Groups><Brick brickRef="1"/></Groups>
    </LXFML>"#;
    let expected = Part {
        design: 3001,
        materials: vec![194, 21],
        bones: vec![Placement::at(Vec3::X * 2.0)],
    };
    assert_eq!(read(text).unwrap().parts, [expected]);
}

#[test]
fn every_wrapping_and_encoding_gives_the_same_model() {
    let text = with_transformation("1,0,0,0,1,0,0,0,1,4,5,6");
    let marked = format!("\u{feff}{text}");
    let stream = sd0::write(text.as_bytes());
    let forms = [
        ("sd0", stream.clone()),
        ("sd0 with padding", [stream, vec![0; 9]].concat()),
        ("zlib", in_zlib(&text)),
        ("lxf", in_lxf(&text)),
        (
            "BOM, blanks and NULs",
            format!("\u{feff} \r\n{text}\0\0\0").into(),
        ),
        ("three BOMs", format!("\u{feff}\u{feff}{marked}").into()),
        ("Latin-1", in_latin_1(&text)),
        ("UTF-16 LE", in_utf_16(&marked, u16::to_le_bytes)),
        ("UTF-16 BE", in_utf_16(&marked, u16::to_be_bytes)),
        ("UTF-16 without a mark", in_utf_16(&text, u16::to_le_bytes)),
        (
            "UTF-16 BE without a mark",
            in_utf_16(&text, u16::to_be_bytes),
        ),
        (
            "lower case and spaces",
            text.to_lowercase().replace(',', " , ").into(),
        ),
    ];
    let expected = read(&text).unwrap();
    for (form, bytes) in forms {
        assert_eq!(read(bytes).as_ref(), Ok(&expected), "{form}");
    }
    let empty_models: [&[u8]; _] = [
        b"",
        b"\0\0\0",
        sd0::HEADER,
        b"<LXFML/>",
        b"<LXFML><Bricks/></LXFML>",
    ];
    for bytes in empty_models {
        assert_eq!(read(bytes), Ok(Model::default()), "{bytes:?}");
    }
}

#[test]
fn xml_is_recognised_behind_blanks_marks_and_nuls() {
    let without_mark = in_utf_16("<LXFML/>", u16::to_be_bytes);
    assert!(lxfml::starts_as_xml(&text::decode(&without_mark)));
    assert!(lxfml::starts_as_xml("\u{feff} \r\n<LXFML/>"));
    assert!(!lxfml::starts_as_xml("LXFML"));
    assert!(!lxfml::starts_as_xml("\0\0"));
}

#[test]
fn a_model_with_a_latin_1_name_is_made() {
    let model = bricks(&[([0, 0, 0], 21)]);
    let named = lxfml::write(&model).replace("<LXFML ", "<LXFML name=\"Größe café\" ");
    let bench = Bench::new();
    let files = bench.try_make(&in_latin_1(&named), "").unwrap();
    assert_eq!(files.nif.checksum, bench.make(&model, "").nif.checksum);
}

#[track_caller]
fn assert_refused(bytes: impl AsRef<[u8]>, expected: &str) {
    let error = read(bytes).unwrap_err().to_string();
    assert!(error.contains(expected), "{error:?} lacks {expected:?}");
}

#[test]
fn each_flaw_has_its_own_message() {
    let stream = sd0::write(lxfml::write(&models::town(3000)).as_bytes());
    let first_chunk_size = u32::from_le_bytes(stream[5..9].try_into().unwrap());
    let first_chunk_end = 9 + first_chunk_size as usize;
    assert_refused(&stream[..100], "sd0 chunk 1 declares");
    assert_refused(
        &stream[..first_chunk_end],
        "the sd0 stream stops after chunk 1",
    );
    assert_refused(
        [0xC3, 0x11, 0x9F, 0x42],
        "not sd0, zlib, an .lxf zip or XML",
    );

    assert_refused(
        with_transformation("1,0,0"),
        "line 1: the transformation of brick 1 (design 3001) has 3 numbers instead of 12",
    );
    assert_refused(
        with_transformation("1,0,0,0,1,0,0,0,1,NaN,0,0"),
        "brick 1 (design 3001) is not finite",
    );
    assert_refused(
        with_transformation("1,0,0,0,1,0,0,0,1,x,0,0"),
        "holds \"x\", which is not a number",
    );
    assert_refused(
        with_transformation("0,0,0,0,0,0,0,0,0,0,0,0"),
        "flattens the brick",
    );
    assert_refused(with_bone(r#"angle="inf""#), "is not finite");

    assert_refused(
        "<LXFML>\n<Bricks>",
        "line 2: the XML ends inside the element \"Bricks\"",
    );
    assert_refused("<html/>", "the root element is not LXFML");
    assert_refused(
        r#"<LXFML><Models><Model rotPivX="?"><Brick brickID="1"/></Model></Models></LXFML>"#,
        "brick 1 (design 1) is not finite",
    );
    assert_refused(
        format!("<LXFML><Scene>{}", "<Group>".repeat(100_000)),
        "nest more than 64 deep",
    );
}

fn any_bone() -> impl Strategy<Value = Placement> {
    prop::array::uniform4(-500f32..500.0).prop_map(|[x, y, z, angle]| {
        Placement::from_axis_angle(Vec3::new(x, y, z), angle, Vec3::new(z, x, y))
    })
}

fn any_part() -> impl Strategy<Value = Part> {
    let fields = (any::<u32>(), vec(any::<u32>(), 1..4), vec(any_bone(), 1..4));
    fields.prop_map(|(design, materials, bones)| Part {
        design,
        materials,
        bones,
    })
}

proptest! {
    #![proptest_config(seeded(64))]

    #[test]
    fn models_round_trip(parts in vec(any_part(), 0..10)) {
        let model = Model { parts };
        prop_assert_eq!(read(lxfml::write(&model)), Ok(model));
    }
}
