use std::fs::{self, File};
use std::io::{BufReader, Read};

use assembly_pack::pk::reader::PackFile;
use assembly_pack::pki::core::PackIndexFile;
use tempfile::TempDir;
use ugc_core::client::{Client, ClientError};
use ugc_core::fixtures::{self, Files};

fn packed_client() -> (TempDir, Files) {
    let (root, files) = (TempDir::new().unwrap(), fixtures::client_files());
    fixtures::write_files(root.path(), &fixtures::packed(&files)).unwrap();
    (root, files)
}

#[test]
fn all_five_layouts_give_every_file_in_any_case_and_with_either_slash() {
    let ((packed, files), loose) = (packed_client(), TempDir::new().unwrap());
    fixtures::write_files(&loose.path().join("Res"), &files).unwrap();
    for location in [
        packed.path().into(),
        packed.path().join("client"),
        packed.path().join("client/res"),
        loose.path().into(),
        loose.path().join("Res"),
    ] {
        let client = Client::open(&location).unwrap();
        assert!(client.has_bricks() && client.is_packed() == location.starts_with(packed.path()));
        for (name, content) in &files {
            assert!(
                client
                    .read(&name.to_uppercase().replace('/', "\\\\"))
                    .unwrap()
                    .as_ref()
                    == Some(content),
                "{name} in {location:?}"
            );
        }
        assert_eq!(client.read("no/such.file"), Ok(None));
    }
}

#[test]
fn a_loose_file_wins_a_missing_pack_is_named_and_nothing_outside_res_is_read() {
    let (root, _) = packed_client();
    fs::write(root.path().join("client/res/BrickDB.zip"), "loose").unwrap();
    fs::write(root.path().join("client/secret.txt"), "secret").unwrap();
    fs::remove_file(root.path().join("client/res/pack/mesh.pk")).unwrap();
    let client = Client::open(root.path()).unwrap();
    assert_eq!(client.read("brickdb.zip"), Ok(Some(b"loose".into())));
    assert!(
        matches!(client.read("mesh/kits/checks.dds"), Err(ClientError::Pack { pack, .. }) if pack.ends_with("mesh.pk"))
    );
    for name in [
        "../secret.txt",
        "pack/../../secret.txt",
        "..\\secret.txt",
        root.path().join("client/secret.txt").to_str().unwrap(),
    ] {
        assert_eq!(client.read(name), Ok(None), "{name}");
    }
}

#[test]
fn the_assembly_pack_crate_reads_our_packs() {
    let (root, files) = packed_client();
    let index = PackIndexFile::from_file(&root.path().join("versions/primary.pki")).unwrap();
    for (name, content) in &files {
        let key = assembly_pack::crc::calculate_crc(format!("client/res/{name}").as_bytes());
        let path = index.archives[index.files[&key].pack_file as usize]
            .path
            .replace('\\', "/");
        let mut pack = PackFile::open(BufReader::new(File::open(root.path().join(path)).unwrap()));
        pack.check_magic().unwrap();
        let table = pack.get_header().unwrap().file_list_base_addr;
        let mut entries = pack.get_entry_accessor(table).unwrap();
        let (entry, mut read) = (entries.find_entry(key).unwrap().unwrap(), Vec::new());
        entries
            .get_mut()
            .get_file_data(entry)
            .ok()
            .unwrap()
            .read_to_end(&mut read)
            .unwrap();
        assert!(read == *content, "{name}");
    }
}
