//! Finding and reading a client's files, loose and packed.

use std::fs::{self, File};
use std::io::{BufReader, Read};
use std::path::Path;

use assembly_pack::pk::reader::PackFile;
use assembly_pack::pki::core::PackIndexFile;
use tempfile::TempDir;
use ugc_core::client::{Client, ClientError};
use ugc_core::fixtures;

fn packed_client() -> TempDir {
    let root = TempDir::new().unwrap();
    let files = fixtures::packed(&fixtures::client_files());
    fixtures::write_files(root.path(), &files).unwrap();
    root
}

#[test]
fn all_five_layouts_give_every_file_in_any_case_and_with_either_slash() {
    let files = fixtures::client_files();
    let packed = packed_client();
    let loose = TempDir::new().unwrap();
    fixtures::write_files(&loose.path().join("Res"), &files).unwrap();
    let locations = [
        packed.path().into(),
        packed.path().join("client"),
        packed.path().join("client/res"),
        loose.path().into(),
        loose.path().join("Res"),
    ];
    for location in locations {
        let client = Client::open(&location).unwrap();
        assert!(client.has_bricks(), "{location:?} has no bricks");
        let should_be_packed = location.starts_with(packed.path());
        assert_eq!(client.is_packed(), should_be_packed, "{location:?}");
        for (name, content) in &files {
            let respelled = name.to_uppercase().replace('/', "\\\\");
            let found = client.read(&respelled).unwrap();
            assert!(found.as_ref() == Some(content), "{name} in {location:?}");
        }
        assert_eq!(client.read("no/such.file"), Ok(None));
    }
}

#[test]
fn a_loose_file_wins_a_missing_pack_is_named_and_nothing_outside_res_is_read() {
    let root = packed_client();
    let outside = root.path().join("client/secret.txt");
    fs::write(&outside, "secret").unwrap();
    fs::write(root.path().join("client/res/BrickDB.zip"), "loose").unwrap();
    fs::remove_file(root.path().join("client/res/pack/mesh.pk")).unwrap();
    let client = Client::open(root.path()).unwrap();

    assert_eq!(client.read("brickdb.zip"), Ok(Some(b"loose".into())));

    let Err(ClientError::Pack { pack, .. }) = client.read("mesh/kits/checks.dds") else {
        panic!("the missing pack went unnoticed");
    };
    assert!(pack.ends_with("mesh.pk"), "{pack}");

    let absolute = outside.to_str().unwrap();
    for name in [
        "../secret.txt",
        "pack/../../secret.txt",
        "..\\secret.txt",
        absolute,
    ] {
        assert_eq!(client.read(name), Ok(None), "{name}");
    }
}

#[test]
fn the_assembly_pack_crate_reads_our_packs() {
    let root = packed_client();
    let index = PackIndexFile::from_file(&root.path().join("versions/primary.pki")).unwrap();
    for (name, content) in fixtures::client_files() {
        let key = assembly_pack::crc::calculate_crc(format!("client/res/{name}").as_bytes());
        let archive = &index.archives[index.files[&key].pack_file as usize];
        let path = root.path().join(archive.path.replace('\\', "/"));
        assert!(read_with_assembly_pack(&path, key) == content, "{name}");
    }
}

fn read_with_assembly_pack(path: &Path, key: u32) -> Vec<u8> {
    let mut pack = PackFile::open(BufReader::new(File::open(path).unwrap()));
    pack.check_magic().unwrap();
    let table = pack.get_header().unwrap().file_list_base_addr;
    let mut entries = pack.get_entry_accessor(table).unwrap();
    let entry = entries.find_entry(key).unwrap().unwrap();
    let mut reader = entries.get_mut().get_file_data(entry).ok().unwrap();
    let mut content = Vec::new();
    reader.read_to_end(&mut content).unwrap();
    content
}
