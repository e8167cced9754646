//! Stored files that are cut short, changed or missing are not served, and are made again.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::path::Path;
use std::process::Command;

use rustix::process::geteuid;
use ugc_core::fixtures::CARS;

use crate::harness::{
    ID, RED, Server, Site, assert_contains, assert_same_bytes, copy_folder, model, wait_until,
};

const WARNING: &str = "is damaged";
const MODEL_FILES: [&str; 8] = [
    "icon.dds.checksum",
    "icon.dds.gz",
    "icon.png",
    "manifest.json",
    "model.nif.checksum",
    "model.nif.gz",
    "model.noao.nif.delta",
    "stats.json",
];

#[derive(Clone, Copy, Debug)]
enum Harm {
    Cut,
    Flip,
    Delete,
}

impl Harm {
    const ALL: [Self; 3] = [Self::Cut, Self::Flip, Self::Delete];

    /// A flip keeps the file's time, as rot on a disk does.
    fn apply(self, path: &Path) {
        let content = fs::read(path).unwrap();
        let middle = content.len() / 2;
        let file = File::options().write(true).open(path).unwrap();
        match self {
            Self::Cut => file.set_len(middle as u64).unwrap(),
            Self::Flip => {
                let modified = file.metadata().unwrap().modified().unwrap();
                // In a checksum file this is a digit of the hash, and in JSON a part of the syntax.
                let place = match path.extension().unwrap().to_str().unwrap() {
                    "checksum" => 60,
                    "json" => 0,
                    _ => middle,
                };
                file.write_at(&[content[place] ^ 1], place as u64).unwrap();
                file.set_modified(modified).unwrap();
            }
            Self::Delete => fs::remove_file(path).unwrap(),
        }
    }
}

#[track_caller]
fn assert_all_whole(site: &Site, items: usize) {
    let doctor = site.run(&["doctor", "--verify"]);
    doctor.assert_code(0);
    assert_contains(&doctor.output, &format!("whole: {items} of {items}"));
}

/// Harms one file of each model from [`ID`] on, and returns the last id. A folder without its
/// manifest is as good as one that DLU's own server left.
fn harm_each_file_in_each_way(site: &Site) -> i64 {
    let mut ids = ID..;
    for harm in Harm::ALL {
        for name in MODEL_FILES {
            if !matches!((harm, name), (Harm::Delete, "manifest.json")) {
                harm.apply(&site.folder(ids.next().unwrap()).join(name));
            }
        }
    }
    ids.start - 1
}

fn check_doctor_and_scrub(site: &Site, models: i64) {
    let intact = harm_each_file_in_each_way(site) + 1;
    let damaged = intact - ID;
    assert_eq!(damaged + 1, models);
    let before = site.fingerprints("ugc");
    let doctor = site.run(&["doctor", "--verify"]);
    doctor.assert_code(1);
    assert_eq!(doctor.output.matches(WARNING).count() as i64, damaged);
    assert_contains(&doctor.output, &format!("whole: 1 of {models}"));
    assert_eq!(site.fingerprints("ugc"), before);

    let server = site.start();
    server.wait_for_status("/made", damaged);
    server.wait_for_log("Checked the files of all");
    assert_eq!(server.figure("/damaged") as i64, damaged);
    let metric = server.metric("darkflame_ugc_items_damaged_total");
    assert_eq!(metric, Some(damaged as f64));
    assert!(!server.results().contains(&intact));
    let log = server.stop(&[WARNING]);
    assert_eq!(log.matches(WARNING).count() as i64, damaged);
    assert_all_whole(site, models as usize);
}

#[test]
fn the_doctor_finds_every_kind_of_damage_and_the_scrub_heals_it_unasked() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 24, &model(1, RED));
    site.make_all(&[]);
    assert_all_whole(&site, 24);
    check_doctor_and_scrub(&site, 24);
}

#[test]
fn so_do_they_in_folders_whose_manifests_have_no_records() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 24, &model(1, RED));
    site.make_all(&[]);
    for id in ID..ID + 24 {
        let path = site.folder(id).join("manifest.json");
        let manifest = fs::read_to_string(&path).unwrap();
        let (as_in_format_1, _) = manifest.split_once(r#","meshRecipe""#).unwrap();
        fs::write(path, format!("{as_in_format_1}}}")).unwrap();
    }
    assert_all_whole(&site, 24);
    check_doctor_and_scrub(&site, 24);
}

#[test]
fn the_released_files_are_found_whole() {
    let site = Site::released("format-1");
    let items = site.files_ending_in("ugc", "/manifest.json").len();
    assert_all_whole(&site, items);
}

#[test]
fn damage_to_an_unlit_mesh_that_is_stored_whole_is_found_too() {
    let site = Site::sqlite();
    site.write("a.sd0", model(1, RED));
    site.run_line("make-model a.sd0 made").assert_code(0);
    for (id, harm) in (ID..).zip(Harm::ALL) {
        copy_folder(&site.path("made"), &site.folder(id));
        harm.apply(&site.folder(id).join("model.noao.nif.gz"));
    }
    let doctor = site.run(&["doctor", "--verify"]);
    doctor.assert_code(1);
    assert_eq!(doctor.output.matches("model.noao.nif.gz is").count(), 3);
}

#[test]
fn a_file_that_is_cut_or_deleted_while_the_server_runs_is_never_served() {
    let site = Site::sqlite();
    site.db.add_model(ID, &model(30, RED));
    let server = site.start();
    let mesh = server.download(ID, "nif");
    let gzip_path = format!("{}.gz", Server::path(ID, "nif"));
    let unlit_path = format!("/files/model/{ID}/model.noao.nif");
    let mut damaged = 0;
    for (name, path) in [
        ("model.nif.gz", gzip_path.clone()),
        ("model.nif.gz", Server::sd0_path(ID, "nif")),
        ("model.nif.gz", format!("/files/model/{ID}/model.nif")),
        ("model.nif.gz", unlit_path.clone()),
        ("model.noao.nif.delta", unlit_path),
        ("model.nif.checksum", gzip_path.replace(".gz", ".checksum")),
        ("icon.png", format!("/files/model/{ID}/icon.png")),
    ] {
        for harm in [Harm::Cut, Harm::Delete] {
            site.db.settle();
            let whole = server.fetch(&path);
            harm.apply(&site.folder(ID).join(name));
            assert_eq!(server.get(&path).status, 408, "{harm:?} {path}");
            assert_same_bytes(&server.fetch(&path), &whole);
            damaged += 1;
            assert_eq!(server.figure("/damaged"), damaged, "{harm:?} {path}");
        }
    }
    assert_same_bytes(&server.download(ID, "nif"), &mesh);
    server.stop(&[WARNING]);
    assert_all_whole(&site, 1);
}

#[test]
fn a_damaged_item_that_cannot_be_made_again_keeps_its_other_files() {
    let site = Site::sqlite();
    site.db.add_brick(ID);
    site.make_all(&[]);
    site.db.update_model(ID, "is_optimized = 2");
    Harm::Flip.apply(&site.folder(ID).join("model.nif.gz"));
    // A file that cannot be opened hides no damage beside it.
    std::os::unix::fs::symlink("loop", site.folder(ID).join("loop")).unwrap();

    let server = site.start();
    server.wait_for_status("/damaged", 1);
    let path = Server::sd0_path(ID, "nif");
    wait_until("the database", || server.get(&path).status == 404);
    server.download(ID, "dds");
    site.make_sentinel(&server);
    assert_eq!(server.stop(&[WARNING]).matches(WARNING).count(), 1);
}

/// Root may read any file, unless it gives that right up.
fn command_of_an_ordinary_user(site: &Site) -> Command {
    if !geteuid().is_root() {
        return site.command();
    }
    let mut command = Command::new("setpriv");
    command.arg("--bounding-set=-dac_override,-dac_read_search");
    command.arg(site.path("UgcServer"));
    command
}

#[test]
fn a_file_that_may_not_be_read_is_made_again_and_such_a_folder_is_named() {
    let site = Site::sqlite();
    site.db.add_models(ID..ID + 2, &model(1, RED));
    site.make_all(&[]);
    let server = Server::start(command_of_an_ordinary_user(&site));
    server.wait_for_log("Checked the files of all");
    let mesh = server.download(ID, "nif");
    let set_mode = |path: &Path, mode| fs::set_permissions(path, Permissions::from_mode(mode));

    set_mode(&site.folder(ID).join("model.nif.gz"), 0).unwrap();
    assert_same_bytes(&server.download(ID, "nif"), &mesh);

    set_mode(&site.folder(ID + 1), 0).unwrap();
    assert_eq!(server.probe(ID + 1, "nif"), 408);
    server.wait_for_log("can be neither served nor replaced");
    set_mode(&site.folder(ID + 1), 0o755).unwrap();
    server.stop(&["may not be read", "Permission denied"]);

    let bucket = site.folder(ID).parent().unwrap().to_owned();
    set_mode(&bucket, 0o555).unwrap();
    let mut doctor = command_of_an_ordinary_user(&site);
    let findings = doctor.arg("doctor").output().unwrap().stdout;
    set_mode(&bucket, 0o755).unwrap();
    let finding = format!("such as {}", bucket.display());
    assert_contains(&String::from_utf8(findings).unwrap(), &finding);
}

#[test]
fn a_cars_damaged_icon_is_drawn_again_once_the_database_is_back() {
    let Some(mut site) = Site::mariadb() else {
        return;
    };
    site.db.add_build(ID, CARS[0]);
    site.make_all(&[]);
    let name = site
        .files_ending_in("ugc/modular", "icon.dds.gz")
        .remove(0)
        .name;
    let whole = site.read(&name);
    Harm::Flip.apply(&site.path(&name));

    site.db.stop_engine();
    let server = site.start();
    server.wait_for_status("/damaged", 1);
    assert_eq!(server.get(&Server::sd0_path(ID, "dds")).status, 408);
    site.db.start_engine();
    server.wait_for_result(ID);
    assert_same_bytes(&site.read(&name), &whole);
    server.stop(&[WARNING, "cannot be reached"]);
}
