//! The readers, in every version.

use std::io::Cursor;

use ugc_core::fixtures::zones::Draft;
use ugc_core::formats::zone::{ldf, luz, lvl, raw, triggers};
use ugc_core::zones::ZoneChecksum;

use super::{Files, edited};

fn file(files: &Files, name: &str) -> Cursor<Vec<u8>> {
    Cursor::new(files[&format!("own/island/{name}")].clone())
}

#[test]
fn every_version_of_the_index_and_of_a_path_reads_to_its_last_byte() {
    for version in 30..=41 {
        for path_version in 3..=18 {
            let files = edited(|draft| {
                draft.version = version;
                draft
                    .paths
                    .iter_mut()
                    .for_each(|path| path.version = path_version);
            });
            let index = luz::read(&mut file(&files, "island.luz")).unwrap();
            assert_eq!(index.scenes[1].file, "island_1_Hill.lvl");
            assert_eq!(index.terrain_file, "island.raw");
            assert_eq!(index.spawn.is_some(), version >= 38);
            let last_waypoints = index.paths.last().map(|path| &path.waypoints);
            let expected = &Draft::island().paths[7].waypoints;
            assert_eq!(last_waypoints, (version >= 35).then_some(expected));
        }
    }
}

#[test]
fn every_version_of_a_scene_reads_to_its_last_byte_in_both_forms() {
    for version in 30..=48 {
        for is_chunked in [false, true] {
            let files = edited(|draft| {
                draft.scenes[0].version = version;
                draft.scenes[0].is_chunked = is_chunked;
                draft.scenes[0].objects[2].render_entries = 2;
            });
            let mut objects = Vec::new();
            let mut scene_file = file(&files, "island.lvl");
            let scene = lvl::read(&mut scene_file, &mut |object| objects.push(object)).unwrap();
            assert_eq!((scene.version, scene.particle_count), (version, 1));
            let expected = &Draft::island().scenes[0].objects[5];
            assert_eq!(
                (objects[5].position, &objects[5].settings),
                (expected.position, &expected.settings)
            );

            scene_file.get_mut().push(0);
            assert!(lvl::read(&mut scene_file, &mut drop).is_err());
        }
    }
}

#[test]
fn terrain_has_x_as_its_slow_index_in_every_version() {
    for version in 30..=32 {
        let files = edited(|draft| {
            draft.terrain.version = version;
            draft.terrain.height = |x, z| x + 1000.0 * z;
        });
        let mut row_count = 0;
        let mut check_row = |grid: &raw::Grid, number: u32, heights: &[f32]| {
            let x = grid.start.x + number as f32 * grid.step;
            assert_eq!(heights[2], x + 1000.0 * (grid.start.y + 2.0 * grid.step));
            row_count += 1;
        };
        let terrain = raw::read(&mut file(&files, "island.raw"), &mut check_row).unwrap();
        assert_eq!((terrain.chunks.len(), row_count), (4, 4 * 17));
        assert_eq!(terrain.chunks[3].highest, 100_100.0);
    }
}

#[test]
fn a_count_that_the_file_cannot_hold_is_refused_where_it_stands() {
    const SCENE_COUNT_OFFSET: usize = 40;
    let mut index = file(&edited(|_| {}), "island.luz");
    index.get_mut()[SCENE_COUNT_OFFSET..][..4].fill(0xFF);
    assert_eq!(
        luz::read(&mut index).unwrap_err().to_string(),
        "at byte 40: it gives 4294967295 scenes, and at most 10000 are allowed"
    );
}

#[test]
fn settings_are_read_as_a_stock_world_reads_them() {
    for (line, expected) in [
        ("a=0:", Some("")),
        ("a=13:b=c:\u{1f}", Some("b=c:\u{1f}")),
        ("a=1: -07", Some("-7")),
        ("a=3:-1.50e1", Some("-15")),
        ("a=4:1e300\na=4:2", Some("2")),
        ("a=5:true", Some("1")),
        ("a=7:116", Some("116")),
        ("a=8:18446744073709551615", Some("18446744073709551615")),
        ("a=9:-9223372036854775808", Some("-9223372036854775808")),
        ("", None),
        ("a=0:x\n", None),
        ("a=1:+1", None),
        ("a=1:1 ", None),
        ("a=1:1\r\nb=1:2", None),
        ("a=1:2147483648", None),
        ("a=3:1e39", None),
        ("a=3:1,5", None),
        ("a=7:256", None),
        ("a=2:1", None),
        ("a=1", None),
        ("a", None),
    ] {
        let found = ldf::read(line)
            .ok()
            .map(|settings| settings["a"].text.clone());
        assert_eq!(found.as_deref(), expected, "{line:?}");
    }
}

#[test]
fn triggers_may_be_saved_in_any_way_that_a_world_can_read() {
    let plain = Draft::island().scenes[0].triggers.clone().unwrap();
    let count = |bytes: Vec<u8>| {
        let found = triggers::read(&mut Cursor::new(bytes));
        found
            .map(|found| found.triggers.len())
            .map_err(|error| error.reason)
    };
    for text in [
        format!("\u{feff}{plain}"),
        plain.replace('\n', "\r\n"),
        plain.replace('"', "'"),
        format!("{plain}\n<!-- end -->\0\0"),
    ] {
        assert_eq!(count(text.into_bytes()), Ok(2));
    }
    assert_eq!(count(b" \n".to_vec()), Ok(0));
    let in_utf16 = plain.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert!(count(in_utf16).unwrap_err().contains("save it as UTF-8"));
    for broken in [
        plain.replace("triggers", "Triggers"),
        plain.replace("id=\"2\"", "id=\"-2\""),
        plain.replace("target=\"self\"", "target=self"),
        plain.replace("</event>", ""),
    ] {
        assert!(count(broken.clone().into_bytes()).is_err(), "{broken}");
    }
}

#[test]
fn the_checksum_is_the_one_that_the_game_has_for_these_revisions() {
    let files = edited(|draft| {
        draft.revision = 213;
        draft.scenes.truncate(1);
    });
    let index = luz::read(&mut file(&files, "island.luz")).unwrap();
    assert_eq!(
        ZoneChecksum::of(&index, |_| Some(213)),
        Some(ZoneChecksum(0x06A8_01AA))
    );
}
