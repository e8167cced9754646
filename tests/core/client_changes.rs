//! Files that are added to the client or replaced while its library is in use.

use std::fs;
use std::path::Path;

use tempfile::TempDir;
use ugc_core::bricks::{Library, Lookup};
use ugc_core::client::Client;
use ugc_core::fixtures::{self, Files, Kind, design_id};

use crate::support::replace;

const CHROME: u32 = 309;
/// A file that was written a moment ago counts as changed, until it is a few milliseconds old.
const MAX_LOOKS: usize = 100_000;

fn library_over(folder: &Path, files: &Files) -> Library {
    fixtures::write_files(folder, files).unwrap();
    Library::new(Client::open(folder).unwrap())
}

fn brick() -> u32 {
    design_id(Kind::Brick, 2, 2)
}

fn brick_file() -> String {
    format!("brickprimitives/lod0/{}.g", brick())
}

/// The triangles of the brick, once the library has read it and has no change left to follow.
fn triangles_at_rest(library: &Library) -> Option<usize> {
    for _ in 0..MAX_LOOKS {
        let triangles = triangles(library);
        if !library.follow_changes() {
            return triangles;
        }
    }
    panic!("the library keeps finding changes where there are none");
}

fn triangles(library: &Library) -> Option<usize> {
    match library.design(brick(), 0) {
        Ok(Lookup::Found { design, .. }) => Some(design.triangles.len()),
        _ => None,
    }
}

#[test]
fn a_brick_that_is_put_back_or_replaced_is_seen() {
    let folder = TempDir::new().unwrap();
    let mut files = fixtures::client_files();
    replace(&mut files, &brick_file(), None);
    let library = library_over(folder.path(), &files);
    assert_eq!(triangles_at_rest(&library), None);

    fixtures::write_files(folder.path(), &fixtures::client_files()).unwrap();
    assert!(library.follow_changes());
    let fine = triangles_at_rest(&library).unwrap();

    let coarse_file = folder.path().join(brick_file().replace("lod0", "lod2"));
    fs::copy(coarse_file, folder.path().join(brick_file())).unwrap();
    assert!(library.follow_changes());
    assert!(triangles(&library).unwrap() < fine);
}

#[test]
fn a_pack_that_is_put_back_and_a_new_index_are_seen() {
    let folder = TempDir::new().unwrap();
    let mut files = fixtures::client_files();
    replace(&mut files, &brick_file(), None);
    let library = library_over(folder.path(), &fixtures::packed(&files));
    assert_eq!(triangles_at_rest(&library), None);

    let complete = fixtures::packed(&fixtures::client_files());
    fixtures::write_files(folder.path(), &complete).unwrap();
    fs::remove_file(folder.path().join("client/res/pack/brickprimitives.pk")).unwrap();
    assert_eq!(triangles_at_rest(&library), None);
    assert!(library.design(brick(), 0).is_err(), "the old index is used");

    fixtures::write_files(folder.path(), &complete).unwrap();
    assert!(library.follow_changes());
    assert!(triangles(&library).is_some());
}

#[test]
fn a_brick_database_that_is_put_back_is_used_and_outlasts_a_damaged_one() {
    let folder = TempDir::new().unwrap();
    let mut files = fixtures::client_files();
    replace(&mut files, "brickdb.zip", None);
    let library = library_over(folder.path(), &files);
    assert_eq!(library.material(CHROME), None);

    fixtures::write_files(folder.path(), &fixtures::client_files()).unwrap();
    assert!(library.follow_changes());
    assert_eq!(library.database_problem(), None);
    assert!(library.material(CHROME).is_some());

    fs::write(folder.path().join("brickdb.zip"), "PK, half copied").unwrap();
    assert!(library.follow_changes());
    assert!(library.material(CHROME).is_some());
    assert!(library.primitive(brick()).unwrap().is_some());
}
