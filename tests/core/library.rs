//! The brick library, over files in memory that count how often they are read.

use std::cell::RefCell;

use ugc_core::bricks::{Library, Lookup};
use ugc_core::client::{ClientError, ClientFiles};
use ugc_core::fixtures::{self, Files, Kind, design_id};

use crate::support::replace;

struct CountedFiles {
    files: Files,
    names_read: RefCell<Vec<String>>,
}

impl ClientFiles for CountedFiles {
    fn read(&self, name: &str) -> Result<Option<Vec<u8>>, ClientError> {
        self.names_read.borrow_mut().push(name.into());
        let file = self.files.iter().find(|(known, _)| known == name);
        Ok(file.map(|(_, content)| content.clone()))
    }
}

fn library_over(files: Files) -> Library<CountedFiles> {
    let names_read = RefCell::default();
    Library::new(CountedFiles { files, names_read })
}

/// Looks up the 2x2 design of that kind, and returns how often its file has been read so far.
fn reads_after_using(library: &Library<CountedFiles>, kind: Kind) -> usize {
    let id = design_id(kind, 2, 2);
    assert!(matches!(library.design(id, 0), Ok(Lookup::Found { .. })));
    let file = format!("brickprimitives/lod0/{id}.g");
    let names_read = library.client().names_read.borrow();
    names_read.iter().filter(|name| **name == file).count()
}

#[test]
fn a_design_is_read_once_and_trimming_forgets_the_one_used_longest_ago() {
    let library = library_over(fixtures::client_files());
    assert_eq!(reads_after_using(&library, Kind::Brick), 1);
    assert_eq!(reads_after_using(&library, Kind::Plate), 1);
    assert_eq!(reads_after_using(&library, Kind::Brick), 1);

    let Ok(Lookup::Found { design, .. }) = library.design(design_id(Kind::Brick, 2, 2), 0) else {
        panic!("the brick is gone");
    };
    library.trim(design.memory_bytes());
    assert_eq!(reads_after_using(&library, Kind::Brick), 1);
    assert_eq!(reads_after_using(&library, Kind::Plate), 2);
}

#[test]
fn a_brick_database_of_no_use_is_explained_and_designs_still_load() {
    let without_colors = fixtures::zip(&Files::new());
    let cases = [
        (None, "it is missing"),
        (Some(b"not a zip".to_vec()), "the zip is damaged"),
        (Some(without_colors), "it holds no Materials.xml"),
    ];
    for (database, expected) in cases {
        let mut files = fixtures::client_files();
        replace(&mut files, "brickdb.zip", database);
        let library = library_over(files);
        let problem = library.database_problem().unwrap();
        assert!(problem.starts_with(expected), "{problem}");
        assert_eq!(reads_after_using(&library, Kind::Brick), 1);
    }
}
