//! Whatever a model loses on its way to a mesh is said, and what can be saved is.

use glam::Vec3;
use ugc_core::fixtures::{self, Kind, design_id};
use ugc_core::formats::nif;
use ugc_core::make::{MakeError, ModelFiles};

use crate::support::{Bench, inflate, replace};

const HINGE: u32 = 73983;
const OTHER_ID_OF_HINGE: u32 = 19954;

fn brick() -> u32 {
    design_id(Kind::Brick, 2, 2)
}

/// A sound red brick, and then `more`, in which `#` stands for that brick's design.
fn beside_a_brick(more: &str) -> String {
    let sound = r##"<Brick><Part designID="#" materials="21"><Bone tx="9"/></Part></Brick>"##;
    format!("<LXFML><Bricks>{sound}{more}</Bricks></LXFML>").replace('#', &brick().to_string())
}

fn with_part(attributes: &str) -> String {
    beside_a_brick(&format!(
        r#"<Brick><Part {attributes}><Bone tx="1"/></Part></Brick>"#
    ))
}

fn make(bench: &Bench, text: &str) -> ModelFiles {
    bench.try_make(text.as_bytes(), "").unwrap()
}

#[track_caller]
fn assert_remarks(bench: &Bench, text: &str, expected: &[&str]) {
    let remarks = make(bench, text).stats.remarks().join("\n");
    assert_eq!(
        remarks.replace(&brick().to_string(), "#"),
        expected.join("\n")
    );
}

#[test]
fn unknown_colours_are_listed_and_black() {
    let bench = Bench::new();
    let unknown = with_part(r##"designID="#" materials="402,403""##);
    let files = make(&bench, &unknown);
    assert_eq!(files.stats.unknown_colors, [402], "403 is for no surface");
    assert_remarks(&bench, &unknown, &["drew unknown colours in black: 402"]);

    let only_in_client = with_part(r##"designID="#" materials="341""##);
    assert_remarks(&bench, &only_in_client, &[]);
    let only_in_palette = with_part(r##"designID="#" materials="23""##);
    assert_remarks(&bench, &only_in_palette, &[]);
    let without_palette = bench.try_make(only_in_palette.as_bytes(), "color_palette=brickdb");
    assert_eq!(without_palette.unwrap().stats.unknown_colors, [23]);
}

#[test]
fn a_lettered_design_is_made_by_its_leading_number() {
    let bench = Bench::new();
    let lettered = with_part(r##"designID="#b" materials="23""##);
    let plain = with_part(r##"designID="#" materials="23""##);
    assert_eq!(
        make(&bench, &lettered).nif.checksum,
        make(&bench, &plain).nif.checksum
    );
    let expected = "went by the leading number of the design id for 1 part: \"#b\"";
    assert_remarks(&bench, &lettered, &[expected]);

    assert_remarks(
        &bench,
        &with_part(r#"designID="77pr01" materials="23""#),
        &[
            "skipped designs that the client lacks: 77",
            "went by the leading number of the design id for 1 part: \"77pr01\"",
        ],
    );
}

#[test]
fn each_flaw_of_a_part_gets_its_note() {
    let bench = Bench::new();
    for (attributes, note) in [
        (
            r#"designID="bb0012" materials="21""#,
            "skipped 1 part whose id names no design: \"bb0012\"",
        ),
        (
            r#"designID="99999999999" materials="21""#,
            "skipped 1 part whose id names no design: \"99999999999\"",
        ),
        (r#"materials="21""#, "skipped 1 part without a design id"),
        (
            r##"designID="#" materials="undefined,0""##,
            "drew 1 part without the colour \"undefined\", which is no number; the part's first \
             colour stands in, or else black",
        ),
        (
            r##"designID="#""##,
            "drew 1 part without a colour in black (design \"#\")",
        ),
        (
            r##"designID="#" materials="21" decoration="0,57755""##,
            "drew 1 part plain, without the printed decoration",
        ),
        (
            r#"designID="9" partType="Sticker""#,
            "skipped 1 part of the type sticker",
        ),
    ] {
        assert_remarks(&bench, &with_part(attributes), &[note]);
    }
    let usual = r##"designID=" #;G " materials="21:0, 0," decoration="0,0""##;
    assert_remarks(&bench, &with_part(usual), &[]);
}

#[test]
fn each_flaw_in_the_nesting_of_elements_gets_its_note() {
    let bench = Bench::new();
    let part = r##"<Part designID="#" materials="23">"##;
    for (elements, note) in [
        (
            format!("<Brick>{part}</Part>{part}</Part></Brick>"),
            "skipped 2 parts without a Bone element, which gives the place (design \"#\")",
        ),
        (
            format!("<Brick>{part}<Bone refID=\"1\"/></Part></Brick>"),
            "put 1 part at the origin, as the Bone gives no place (design \"#\")",
        ),
        (
            format!("<Brick>{part}<Bone tx=\"1\"/><Bone tx=\"2\"/></Part></Brick>"),
            "drew 1 part straight, as the bones do not fit the client's design (such as #)",
        ),
        (
            "<Brick designID=\"5\"/><Brick designID=\"6\"></Brick>".to_owned(),
            "skipped 2 parts whose Brick element holds no Part (design \"5\", \"6\")",
        ),
        (
            format!("{part}<Bone tx=\"1\"/></Part>"),
            "skipped 1 part outside of Bricks/Brick and Scene (design \"#\")",
        ),
        (
            "</Bricks><Scene><Part designID=\"x\"/></Scene><Bricks>".to_owned(),
            "skipped 1 part under Scene or Models, as the file has its model in a newer form too",
        ),
    ] {
        assert_remarks(&bench, &beside_a_brick(&elements), &[note]);
    }
}

#[test]
fn the_flaws_of_version_4_get_their_notes() {
    let text = r##"<LXFML><Scene><Model><Group>
        <Part designID="#" materialID="21" flexRefID="0">
            <Decoration surfaceID="1" decorationID="5"/><Decoration surfaceID="2" decorationID="6"/>
            <SubMaterial surfaceID="1" materialID="red"/>
        </Part>
    </Group></Model></Scene></LXFML>"##;
    assert_remarks(
        &Bench::new(),
        &text.replace('#', &brick().to_string()),
        &[
            "drew 1 part without the colour \"red\", which is no number; the part's first colour \
             stands in, or else black",
            "drew 1 part straight, as version 4's flex parts are not bent (design \"#\")",
            "drew 1 part plain, without the printed decoration",
        ],
    );
}

#[test]
fn a_model_that_loses_all_its_parts_fails_with_the_reason_and_is_not_called_empty() {
    let bench = Bench::new();
    for (part, reason) in [
        (r#"<Part designID="1" materials="1"/>"#, "without a Bone"),
        (
            r#"<Part designID="x1" materials="1"><Bone tx="0"/></Part>"#,
            "designs; skipped 1 part whose id names no design: \"x1\"",
        ),
    ] {
        let text = format!("<LXFML><Bricks><Brick>{part}</Brick></Bricks></LXFML>");
        let Err(MakeError::Input(message)) = bench.try_make(text.as_bytes(), "") else {
            panic!("{part} was not refused as input");
        };
        assert!(message.contains(reason), "{message}");
    }
}

#[test]
fn a_note_quotes_only_the_first_few_of_many_ids() {
    let parts = (0..500).map(|number| format!("<Brick designID=\"{number}\"/>"));
    let files = make(&Bench::new(), &beside_a_brick(&String::from_iter(parts)));
    let note = &files.stats.notes[0];
    assert!(note.starts_with("skipped 500 parts"), "{note}");
    assert_eq!(note.matches(", ").count(), 19, "{note}");
    assert!(note.ends_with(" and others)"), "{note}");

    let part = |design| format!(r#"<Part designID="{design}" materials="1"><Bone tx="0"/></Part>"#);
    let parts = String::from_iter((1..=25).map(part));
    let files = make(
        &Bench::new(),
        &beside_a_brick(&format!("<Brick>{parts}</Brick>")),
    );
    let remark = &files.stats.remarks()[0];
    assert!(remark.ends_with("19, 20 and 5 more"), "{remark}");
}

#[test]
fn a_second_model_in_the_same_file_gets_a_note() {
    let bench = Bench::new();
    let model = beside_a_brick("");
    assert_remarks(
        &bench,
        &format!("{model}\n<?xml version=\"1.0\"?>\n{model}"),
        &["skipped the elements after </LXFML>; give each model a file of its own"],
    );
    assert_remarks(&bench, &format!("{model}\r\n<!-- <a/> -->\0\0"), &[]);
}

/// A client whose `brickdb.zip` has nothing but this file for the hinge, and one for a design that
/// has geometry too.
fn bench_with_hinge(template: &str) -> Bench {
    let template = template.replace('#', &brick().to_string()).into_bytes();
    let entries = vec![
        ("Materials.xml".into(), b"<Materials/>".to_vec()),
        (format!("Assemblies/{HINGE}.lxfml"), template.clone()),
        (format!("Assemblies/{}.lxfml", brick()), template),
    ];
    Bench::with(|files| replace(files, "brickdb.zip", Some(fixtures::zip(&entries))))
}

const HINGE_TEMPLATE: &str = r##"<LXFML>
    <Meta><Annotation aliases="19954;73983"/></Meta>
    <Bricks>
        <Brick><Part designID="#" materials="194"><Bone tx="0"/></Part></Brick>
        <Brick><Part designID="#" materials="194"><Bone tx="1.6"/></Part></Brick>
    </Bricks>
</LXFML>"##;

/// Version 4, with blue parts that are each turned by half a turn.
fn scene_of(parts: &[(u32, Vec3)]) -> String {
    let mut text = String::new();
    for (design, at) in parts {
        let place = format!(r#"angle="180" ay="1" tx="{}" ty="{}""#, at.x, at.y);
        text += &format!(r#"<Part designID="{design}" materialID="23" {place}/>"#);
    }
    format!("<LXFML><Scene><Model>{text}</Model></Scene></LXFML>")
}

/// The corners of the mesh's box, and the colour of its first vertex before the light.
fn outline(files: &ModelFiles) -> [Vec3; 3] {
    let scene = nif::read(&inflate(&files.unlit_nif), 0).unwrap();
    let shape = &scene.meshes[0].shape;
    let bounds = shape.bounds();
    [bounds.min, bounds.max, Vec3::from_slice(&shape.colors[0])]
}

#[test]
fn an_assembly_that_is_named_as_a_part_is_made_of_its_own_parts() {
    let bench = bench_with_hinge(HINGE_TEMPLATE);
    let at = Vec3::new(3.2, 0.96, 0.0);
    let spelt_out = scene_of(&[(brick(), at), (brick(), at - 1.6 * Vec3::X)]);
    let expected = make(&bench, &spelt_out);
    assert_eq!(expected.stats.bricks, 2, "geometry goes before an assembly");

    for id in [HINGE, OTHER_ID_OF_HINGE] {
        let files = make(&bench, &scene_of(&[(id, at)]));
        for (found, expected) in outline(&files).into_iter().zip(outline(&expected)) {
            assert!(found.abs_diff_eq(expected, 0.01), "{found}, {expected}");
        }
        assert_eq!((files.stats.whole_bricks, files.stats.bricks), (1, 2));
        assert_eq!(files.stats.remarks(), [""; 0]);
    }
}

#[test]
fn the_parts_of_assemblies_count_against_the_limits() {
    let bench = bench_with_hinge(HINGE_TEMPLATE);
    let error_of = |count: usize, settings: &str| {
        let text = scene_of(&vec![(HINGE, Vec3::ZERO); count]);
        let refused = bench.try_make(text.as_bytes(), settings);
        refused.err().unwrap().to_string()
    };
    assert!(error_of(2, "max_model_bricks=3").contains("has 4 bricks"));
    assert!(error_of(100_001, "").contains("the limit of 200000 parts"));
}

#[test]
fn a_damaged_assembly_is_named() {
    let text = scene_of(&[(brick(), Vec3::ZERO), (HINGE, Vec3::Y)]);
    let remarks = make(&bench_with_hinge("<LXFML>"), &text).stats.remarks();
    assert_eq!(remarks[0], "skipped designs that the client lacks: 73983");
    assert!(remarks[1].starts_with("the assembly 73983 in the client's brickdb.zip is damaged"));
}
