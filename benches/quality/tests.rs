//! The quality benchmark finds the faults that it is there to find.

mod arguments;
mod as_built;
mod depth_view;
mod far_level;
mod inputs;
mod judge;
mod light;
mod made;
mod picture;
mod plain;
mod report;
mod run;
mod sight;
mod surface;
mod tracer;

use std::ffi::OsString;
use std::fs;
use std::time::Duration;

use glam::Vec3;
use tempfile::TempDir;
use ugc_core::color::to_srgb;
use ugc_core::fixtures::models::{self, Builder};
use ugc_core::fixtures::{self, Kind};
use ugc_core::formats::lxfml;

use as_built::AsBuilt;
use inputs::Inputs;
use judge::{Figures, Judge};
use light::Sky;
use made::Made;
use report::{Comparison, Report};
use surface::{Surface, Vertex};
use tracer::Tracer;

const SIGHT_LINES: usize = 20_000;
const CUBE_SIDE: f32 = 8.0;
const WHITE: Vec3 = Vec3::ONE;

#[test]
fn a_perfect_mesh_has_no_faults() {
    let figures = judge(&cube(), &unchanged(&cube()));
    assert_eq!(figures.holes_outside, Some(0.0));
    assert_eq!(figures.holes_inside, None, "a cube has no room");
    assert!(figures.light_error.unwrap() < 1e-4);
    assert_eq!(figures.far_change.error, 0.0);
    assert_eq!(figures.far_change.wrong_percent, 0.0);
}

#[test]
fn a_cube_without_one_of_its_six_faces_is_a_sixth_holes() {
    let figures = judge(&cube(), &unchanged(&cube().part(2..12)));
    assert_near(figures.holes_outside.unwrap(), 1e6 / 6.0, 0.1);
}

#[test]
fn faces_that_are_turned_round_moved_or_all_gone_are_holes() {
    let mut inside_out = cube();
    for corners in &mut inside_out.triangles {
        corners.reverse();
    }
    let mut moved = cube();
    moved.move_by(Vec3::splat(0.1));
    for mesh in [inside_out, moved, Surface::default()] {
        assert!(judge(&cube(), &unchanged(&mesh)).holes_outside.unwrap() > 0.95e6);
    }
}

#[test]
fn a_cube_in_seven_tenths_of_the_light_is_wrong_by_three_tenths() {
    let made = Made {
        near: painted(cube(), Vec3::splat(to_srgb(0.7))),
        ..unchanged(&cube())
    };
    assert_near(judge(&cube(), &made).light_error.unwrap(), 0.3, 0.01);
}

#[test]
fn the_foot_of_a_wall_gets_half_the_sky() {
    let cube = cube();
    let at_its_side = Vec3::new(CUBE_SIDE / 2.0 + 0.01, 0.0, 0.0);
    let light = Sky::new(512).light_at(&Tracer::new(&cube), at_its_side, Vec3::Y);
    assert_near(light.into(), 0.5, 0.03);
}

#[test]
fn a_far_level_that_is_darker_or_torn_changes_the_picture() {
    let with_far = |far: Surface| {
        let made = Made {
            far,
            ..unchanged(&cube())
        };
        judge(&cube(), &made).far_change
    };
    // The light is from 0.6 to 1, so a tenth of it is from 15 to 26 of 255.
    let darker = with_far(painted(cube(), WHITE * 0.9));
    assert!((15.0..26.0).contains(&darker.error), "{}", darker.error);
    assert_eq!(darker.wrong_percent, 0.0);

    let torn = with_far(cube().part(2..12));
    assert_near(torn.wrong_percent, 100.0 / 6.0, 0.2);
}

#[test]
fn the_plain_method_drops_what_is_enclosed_and_keeps_the_rest() {
    assert_eq!(plain::view_directions().len(), 42);
    let mut nested = cube();
    add_cube(&mut nested, CUBE_SIDE / 2.0);
    let seen = plain::seen_part(&nested);
    assert_eq!(seen.triangles.len(), 12);
    assert_eq!(judge(&nested, &unchanged(&seen)).holes_outside, Some(0.0));
}

#[test]
fn the_holes_that_views_from_outside_leave_in_a_room_are_found_from_inside() {
    let inputs = Inputs::demo().unwrap();
    let library = inputs.new_library().unwrap();
    let house = AsBuilt::new(&library, &models::house(), 0, &made::settings());
    let house = house.unwrap().opaque;
    let figures = judge(&house, &unchanged(&plain::seen_part(&house)));
    let outside = figures.holes_outside.unwrap();
    let inside = figures.holes_inside.unwrap();
    assert!(inside > 3.0 * outside, "{inside} inside, {outside} outside");
}

#[test]
fn the_report_ends_with_the_means_and_the_geometric_mean_of_the_ratios() {
    let of_bytes = |download_bytes: usize| Figures {
        download_bytes,
        ..judge(&cube(), &unchanged(&cube()))
    };
    let mut text = Vec::new();
    let mut report = Report::start(&mut text, 0).unwrap();
    for (ours, plain) in [(100, 100), (200, 800)] {
        let comparison = Comparison {
            ours: of_bytes(ours),
            plain: of_bytes(plain),
        };
        report.add("cube", comparison).unwrap();
    }
    report.finish().unwrap();
    assert_eq!(
        rows_of(&text)[8..],
        [
            "mean ours 0 - 0.000 12 12 0.00 0.00 150 0.000",
            "mean plain 0 - 0.000 12 12 0.00 0.00 450 0.000",
            "ours / plain - - - 1.00 1.00 - - 0.50 -",
        ]
    );
}

#[test]
fn a_folder_is_measured_and_drawn_and_a_broken_model_is_named() {
    let folder = folder_with_client();
    let mut tile = Builder::default();
    tile.put(Kind::Tile, [1, 1], [600, 0, 0], 21);
    fs::write(folder.path().join("tile.lxfml"), lxfml::write(&tile.model)).unwrap();
    fs::write(folder.path().join("broken.lxfml"), "junk").unwrap();

    let mut text = Vec::new();
    let words = words_in(&folder, "@ @client --pictures @pictures --bench");
    let error = run::run(words, &mut text).unwrap_err().to_string();
    assert!(error.starts_with("broken.lxfml is left out: "), "{error}");
    let rows = rows_of(&text);
    for (row, method) in rows[3..5].iter().zip(["ours", "plain"]) {
        let cells: Vec<&str> = row.split(' ').collect();
        assert_eq!(cells[..2], ["tile.lxfml", method]);
        assert!(cells[2].parse::<u32>().unwrap() < 5000, "holes: {row}");
    }

    let picture = image::open(folder.path().join("pictures/tile.lxfml.png"));
    let picture = picture.unwrap().into_rgb8();
    let middle = picture::TILE_SIDE / 2;
    for x in [middle, picture::TILE_SIDE + middle] {
        let [red, _, blue] = picture[(x, middle)].0;
        assert!(red > 100 && blue < 50, "no red tile at {x}");
    }
}

#[test]
fn bad_arguments_are_refused_with_the_remedy() {
    let folder = folder_with_client();
    fs::write(folder.path().join("model.lxfml"), "").unwrap();
    for (line, remedy) in [
        ("@", "give the client's folder after"),
        ("a b c", "give the models' folder and the client's"),
        ("--picture x", "there is no option --picture\n\nUsage"),
        ("--pictures --bench", "--pictures needs a folder"),
        ("@missing @client", "takes a relative path from"),
        ("@client @", "give the folder that the models are in"),
        ("@ @missing", "give the folder that holds res/"),
        ("--pictures @model.lxfml", "a folder that you can write to"),
    ] {
        let mut text = Vec::new();
        let error = run::run(words_in(&folder, line), &mut text).unwrap_err();
        assert!(error.to_string().contains(remedy), "{line}: {error}");
        assert!(text.is_empty(), "{line}");
    }
}

/// White and around the origin. Each two triangles are a face.
fn cube() -> Surface {
    let mut cube = Surface::default();
    add_cube(&mut cube, CUBE_SIDE);
    cube
}

fn add_cube(surface: &mut Surface, side: f32) {
    for normal in [Vec3::AXES, Vec3::AXES.map(|axis| -axis)].concat() {
        let across = Vec3::new(normal.y, normal.z, normal.x);
        let up = normal.cross(across);
        let first = surface.vertices.len();
        for corner in [-across - up, across - up, across + up, up - across] {
            surface.vertices.push(Vertex {
                position: (normal + corner) * side / 2.0,
                normal,
                color: WHITE,
            });
        }
        surface.triangles.push([first, first + 1, first + 2]);
        surface.triangles.push([first, first + 2, first + 3]);
    }
}

fn painted(mut surface: Surface, color: Vec3) -> Surface {
    for vertex in &mut surface.vertices {
        vertex.color = color;
    }
    surface
}

/// The same at every level, and in full light.
fn unchanged(surface: &Surface) -> Made {
    Made {
        near: surface.clone(),
        unlit: surface.clone(),
        far: surface.clone(),
        download_bytes: 0,
        cpu_time: Duration::ZERO,
    }
}

fn judge(built: &Surface, made: &Made) -> Figures {
    Judge::new(built, SIGHT_LINES).unwrap().figures(made)
}

#[track_caller]
fn assert_near(found: f64, wanted: f64, share: f64) {
    let is_near = (found - wanted).abs() <= share * wanted;
    assert!(is_near, "{found} is not about {wanted}");
}

/// The demo's client is in its folder `client`.
fn folder_with_client() -> TempDir {
    let folder = TempDir::new().unwrap();
    fixtures::write_files(&folder.path().join("client"), &fixtures::client_files()).unwrap();
    folder
}

/// A word that starts with `@` is a path in the folder.
fn words_in(folder: &TempDir, line: &str) -> impl Iterator<Item = OsString> {
    line.split(' ').map(|word| match word.strip_prefix('@') {
        Some(name) => folder.path().join(name).into(),
        None => word.into(),
    })
}

/// With one space between the cells.
fn rows_of(report: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(report);
    let row_of = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    text.lines().map(row_of).collect()
}
