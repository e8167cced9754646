//! A small game client of our own, with procedural bricks, models built from them, and car and rocket kits.
//!
//! It is for the demo, the tests and the benchmarks. Its design ids are none of LEGO's, and it never stands in for a
//! real client's bricks.

mod designs;
mod kits;
pub mod models;
mod solids;

use std::io::{self, Cursor, Write};
use std::path::Path;

use zip::write::SimpleFileOptions;

pub use designs::{Kind, design_id};
pub use kits::{CARS, ROCKETS};

use crate::formats::{geometry, pack};

/// Paths under `res`, with their content.
pub type Files = Vec<(String, Vec<u8>)>;

/// Colours that the palette lacks or whose finish only `Materials.xml` can tell.
const MATERIALS: &str = r#"<Materials>
<Material MatID="21" Red="200" Green="20" Blue="20" Alpha="255" MaterialType="shinyPlastic"/>
<Material MatID="114" Red="225" Green="90" Blue="165" Alpha="150" MaterialType="glitter"/>
<Material MatID="117" Red="235" Green="235" Blue="240" Alpha="150" MaterialType="glitter"/>
<Material MatID="309" Red="205" Green="205" Blue="205" Alpha="255" MaterialType="shinySteel"/>
<Material MatID="310" Red="220" Green="190" Blue="120" Alpha="255" MaterialType="shinySteel"/>
<Material MatID="341" Red="190" Green="40" Blue="60" Alpha="255" MaterialType="glitter"/>
<Material MatID="362" Red="70" Green="170" Blue="230" Alpha="150" MaterialType="shinyPlastic"/>
</Materials>
"#;

pub fn client_files() -> Files {
    let mut files = kits::files();
    let mut database = vec![("Materials.xml".to_owned(), MATERIALS.as_bytes().to_vec())];
    for design in designs::all() {
        for (level, sides) in [(0, 12), (2, 6)] {
            files.push((
                format!("brickprimitives/lod{level}/{}.g", design.id()),
                geometry::write(&design.surface(sides)),
            ));
        }
        database.push((
            format!("Primitives/{}.xml", design.id()),
            design.primitive_xml().into_bytes(),
        ));
    }
    files.push(("brickdb.zip".into(), zip(&database)));
    files
}

pub fn zip(files: &Files) -> Vec<u8> {
    let write = || {
        let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, content) in files {
            archive.start_file(name, SimpleFileOptions::default())?;
            archive.write_all(content)?;
        }
        io::Result::Ok(archive.finish()?.into_inner())
    };
    write().expect("writing to memory cannot fail")
}

/// The files as a packed client has them, by path from its root: one pack for each top folder, and the index.
pub fn packed(files: &Files) -> Files {
    let mut packs = std::collections::BTreeMap::<String, Vec<pack::Entry>>::new();
    for (number, (name, content)) in files.iter().enumerate() {
        let pack = format!(
            "client\\res\\pack\\{}.pk",
            name.split_once('/').map_or("misc", |(folder, _)| folder)
        );
        packs.entry(pack).or_default().push(pack::Entry {
            path: format!("client/res/{name}"),
            content,
            compressed: number % 2 == 0,
        });
    }
    let listed: Vec<_> = packs
        .iter()
        .map(|(path, entries)| (path.as_str(), entries.as_slice()))
        .collect();
    let index = (
        "versions/primary.pki".to_owned(),
        pack::write_index(&listed),
    );
    listed
        .iter()
        .map(|(path, entries)| (path.replace('\\', "/"), pack::write_pack(entries)))
        .chain([index])
        .collect()
}

pub fn write_files(folder: &Path, files: &Files) -> io::Result<()> {
    for (name, content) in files {
        let path = folder.join(name);
        std::fs::create_dir_all(path.parent().unwrap_or(folder))?;
        std::fs::write(path, content)?;
    }
    Ok(())
}
