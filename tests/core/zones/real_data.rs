//! The game's own zones, against what an independent reader has found in them.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::Path;

use ugc_core::formats::zone::{luz, lvl, raw, triggers};
use ugc_core::zones::{self, FileKind, Zone, ZonePath};

use super::{Files, check_files};
use crate::requirements::real_data;

type Figures = Vec<(&'static str, String)>;

#[test]
fn every_real_file_has_the_counts_and_checksums_of_its_index() {
    let Some(data) = real_data() else {
        return;
    };
    let folder = data.join("zones");
    let table = fs::read_to_string(folder.join("index.tsv")).unwrap();
    let mut rows = table.lines().map(|line| line.split('\t'));
    let columns: Vec<&str> = rows.next().unwrap().collect();
    let mut file_count = 0;
    for row in rows {
        let expected: HashMap<&str, &str> = columns.iter().copied().zip(row).collect();
        let mut found = figures_of(&folder, expected["file"]);
        found.retain(|(_, value)| !value.is_empty());
        for (column, value) in &found {
            assert_eq!(value, expected[column], "{column} of {}", expected["file"]);
        }
        let is_figure = |(column, value): &(&&str, &&str)| {
            **value != "-" && !["file", "zone", "bytes"].contains(column)
        };
        assert_eq!(
            found.len(),
            expected.iter().filter(is_figure).count(),
            "{}",
            expected["file"]
        );
        file_count += 1;
    }
    assert!(file_count > 30);
}

fn figures_of(folder: &Path, name: &str) -> Figures {
    let mut file = File::open(folder.join(name)).expect(name);
    let place = |place: Option<glam::Vec3>| match place {
        Some(place) => format!("{:.2},{:.2},{:.2}", place.x, place.y, place.z),
        None => String::new(),
    };
    match FileKind::of(name).unwrap() {
        FileKind::Index => {
            let index = luz::read(&mut file).expect(name);
            let mut figures = figures_of_zone(folder, name);
            figures.extend([
                ("version", index.version.to_string()),
                ("revision", index.revision.to_string()),
                ("spawn", place(index.spawn)),
            ]);
            figures
        }
        FileKind::Scene => {
            let scene = lvl::read(&mut file, &mut drop).expect(name);
            vec![
                ("version", scene.version.to_string()),
                (
                    "form",
                    if scene.is_chunked { "chunked" } else { "old" }.into(),
                ),
                ("revision", scene.revision.to_string()),
                ("objects", scene.object_count.to_string()),
                ("particles", scene.particle_count.to_string()),
                ("spawn", place(scene.start_position)),
            ]
        }
        FileKind::Terrain => {
            let terrain = raw::read(&mut file, &mut |_, _, _| {}).expect(name);
            let lowest = terrain
                .chunks
                .iter()
                .map(|chunk| chunk.lowest)
                .reduce(f32::min);
            let highest = terrain
                .chunks
                .iter()
                .map(|chunk| chunk.highest)
                .reduce(f32::max);
            vec![
                ("version", terrain.version.to_string()),
                ("terrain_chunks", terrain.chunks.len().to_string()),
                ("height_min", format!("{:.2}", lowest.unwrap())),
                ("height_max", format!("{:.2}", highest.unwrap())),
            ]
        }
        FileKind::Triggers => {
            let count = triggers::read(&mut file).expect(name).triggers.len();
            vec![("version", "0".into()), ("triggers", count.to_string())]
        }
    }
}

/// The zone must also pass the check without a word, equal itself, and give a map.
fn figures_of_zone(folder: &Path, name: &str) -> Figures {
    let path = ZonePath::from_table(name.strip_prefix("maps/").unwrap()).unwrap();
    let mut files = Files::new();
    for entry in fs::read_dir(folder.join("maps").join(path.folder())).unwrap() {
        let entry = entry.unwrap();
        let name = path.beside(entry.file_name().to_str().unwrap());
        files.insert(name, fs::read(entry.path()).unwrap());
    }
    let report = check_files(&path, &files, Some(&files));
    assert!(report.ok && report.warnings().is_empty(), "{report:#?}");

    let zone = Zone::load(&path, &files).unwrap();
    assert_eq!(Some(zone.checksum()), report.checksum);
    assert!(zones::compare(&zone, &zone, 1).unwrap().changes.is_empty());
    let map = zones::draw_map(&zone, None, 256).unwrap();
    assert!(map.objects_outside < 10, "{name}: {}", map.objects_outside);

    let mut figures = vec![("checksum", zone.checksum().to_string())];
    for column in ["scenes", "objects", "paths", "waypoints", "triggers"] {
        let counts = report
            .files
            .iter()
            .filter_map(|file| file.counts.get(column));
        figures.push((column, counts.sum::<u64>().to_string()));
    }
    figures
}
