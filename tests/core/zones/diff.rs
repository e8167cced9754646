//! Comparing two versions, and the map.

use glam::{Vec2, Vec3};
use ugc_core::fixtures::zones::Draft;
use ugc_core::zones::{self, Difference, Map, PlayersNeed, Zone};

use super::{Files, edited, island_path};

fn compare(new: &Files, max_listed: usize) -> Difference {
    let old = Draft::island().files();
    let [old, new] = [&old, new].map(|files| Zone::load(&island_path(), files).unwrap());
    zones::compare(&old, &new, max_listed).unwrap()
}

#[track_caller]
fn check(edit: impl FnOnce(&mut Draft), need: PlayersNeed, expected: &[&str]) {
    let difference = compare(&edited(edit), 100);
    let lines = difference.changes.iter().map(|change| {
        let details = change.details.join("; ");
        format!(
            "{:?} {:?} {}: {details}",
            change.kind, change.subject, change.name
        )
    });
    assert_eq!(Vec::from_iter(lines), expected);
    assert_eq!(difference.players_need, need);
}

#[test]
fn saving_the_same_zone_in_another_way_changes_nothing() {
    let edit = |draft: &mut Draft| {
        draft.paths.reverse();
        draft.scenes.reverse();
        let scene = &mut draft.scenes[0];
        scene.editor_bytes = 100;
        scene.objects[0].position.x += 0.0001;
        scene.objects[0].settings = "smashable=7:true\nrespawn=3:1.05e1\nname=0:Crate 0".into();
        scene.objects.reverse();
    };
    check(edit, PlayersNeed::Nothing, &[]);
}

#[test]
fn what_only_the_server_uses_needs_no_new_files() {
    let edit = |draft: &mut Draft| {
        draft.spawn.x = 5.0;
        draft.paths[0].waypoints[1].y += 1.0;
        draft.paths[4].waypoints.pop();
        let [shore, hill] = &mut draft.scenes[..] else {
            unreachable!()
        };
        let triggers = shore.triggers.as_mut().unwrap();
        *triggers = triggers
            .replace("0,1,0", "0,2,0")
            .replace("id=\"2\"", "id=\"3\"");
        shore.objects[2].position.y = 25.0;
        shore.objects[3].settings = "name=0:Barrel\nrespawn=3:10.5\nlife=1:3".into();
        hill.objects.push(shore.objects.remove(4));
        hill.objects[0].id = 999;
    };
    let expected = [
        "Moved Zone spawn point: from (0.00, 30.00, 20.00) to (5.00, 30.00, 20.00)",
        "Moved Path \"movement way\" (movement): 1 of 3 waypoints moved",
        "Changed Path \"spawner way\" (spawner): waypoints from 3 to 2",
        "Changed Trigger 1 of scene 0: ",
        "Removed Trigger 2 of scene 0: ",
        "Added Trigger 3 of scene 0: ",
        "Moved Object 102 (LOT 4002): from (-10.00, 20.00, -50.00) to (-10.00, 25.00, -50.00)",
        "Changed Object 103 (LOT 4003): \"life\" added as 1:\"3\"; \
         \"name\" from 0:\"Crate 3\" to 0:\"Barrel\"; \"smashable\" removed",
        "Changed Object 104 (LOT 4004): scene from 0 to 1",
        "Removed Object 200 (LOT 4000): at (-60.00, 20.00, 10.00)",
        "Added Object 999 (LOT 4000): at (-60.00, 20.00, 10.00)",
    ];
    check(edit, PlayersNeed::Nothing, &expected);
}

#[test]
fn what_the_client_draws_needs_its_files() {
    let see = PlayersNeed::FilesToSeeIt;
    check(
        |draft| draft.scenes[1].sky = "night.nif".into(),
        see,
        &["Changed Scene 1 (island_1_hill.lvl): sky"],
    );
    check(
        |draft| drop(draft.paths.remove(3)),
        see,
        &["Removed Path \"camera way\" (camera): "],
    );
    check(
        |draft| draft.scenes[0].objects[1].lot = 5,
        see,
        &["Changed Object 101 (LOT 5): LOT from 4001 to 5"],
    );
    let raise_one_corner = |draft: &mut Draft| {
        draft.terrain.height = |x, z| match x > 50.0 && z < -50.0 {
            true => 9.0,
            false => (Draft::island().terrain.height)(x, z),
        };
    };
    let raised = "Changed Terrain chunk 1 (x 0 to 100, z -100 to 0): heights, which enemies do not \
                  follow until the navmesh is made again";
    check(raise_one_corner, see, &[raised]);
    check(
        |draft| draft.revision = 8,
        PlayersNeed::FilesToEnter,
        &["Changed Zone island.luz: revision from 7 to 8"],
    );
}

#[test]
fn changes_beyond_the_list_still_count() {
    let files = edited(|draft| draft.scenes[0].objects.clear());
    let difference = compare(&files, 1);
    assert_eq!(
        (difference.changes.len(), difference.unlisted_changes),
        (1, 5)
    );
    assert_eq!(difference.players_need, PlayersNeed::FilesToSeeIt);
}

fn map_of(files: &Files) -> Map {
    let zone = Zone::load(&island_path(), files).unwrap();
    zones::draw_map(&zone, Some(&compare(files, 0)), 1024).unwrap()
}

fn color_at(map: &Map, x: f32, z: f32) -> [u8; 3] {
    let [start, end] = map.corners;
    let pixel = (Vec2::new(x, z) - start) / (end.x - start.x) * map.picture.width() as f32;
    let [red, green, blue, _] = map.picture.get_pixel(pixel.x as u32, pixel.y as u32).0;
    [red, green, blue]
}

#[test]
fn a_map_shows_the_spawn_the_objects_the_slopes_and_each_change_in_its_place() {
    let map = map_of(&edited(|draft| {
        draft.scenes[1].objects[5].position = Vec3::new(65.0, 20.0, -20.0);
    }));
    assert_eq!(color_at(&map, 0.0, 20.0), [255, 214, 0]);
    assert_eq!(color_at(&map, -60.0, -50.0), [24, 28, 36]);
    assert_eq!(color_at(&map, -35.0, -50.0), [255, 255, 255]);
    assert_eq!(color_at(&map, 65.0, -5.0), [0, 140, 255]);
    let [lit, shaded] = [color_at(&map, -25.0, -15.0), color_at(&map, 25.0, 15.0)];
    assert!(lit[1] > shaded[1] + 20, "{lit:?} and {shaded:?}");
}

#[test]
fn strays_and_numbers_that_are_none_do_not_spoil_a_map() {
    let files = edited(|draft| {
        draft.scenes[0].objects[0].position = Vec3::splat(90_000.0);
        draft.scenes[0].objects[1].position = Vec3::NAN;
        draft.paths[0].waypoints[0] = Vec3::INFINITY;
        draft.terrain.height = |x, _| 1.0 / x;
    });
    let zone = Zone::load(&island_path(), &files).unwrap();
    let map = zones::draw_map(&zone, None, 256).unwrap();
    assert_eq!(map.objects_outside, 2);
    assert!(map.corners[1].x < 150.0);
    assert!(map_of(&files).corners[1].x > 90_000.0);
}

#[test]
fn a_scene_that_is_listed_again_and_again_is_loaded_once() {
    let files = edited(|draft| {
        for id in 2..50 {
            let mut again = draft.scenes[1].clone();
            again.id = id;
            draft.scenes.push(again);
        }
    });
    assert_eq!(
        compare(&files, 100).changes.len(),
        48,
        "only the scenes are new"
    );
}
