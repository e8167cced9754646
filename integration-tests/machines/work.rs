//! All that is not a model's first making, from a front that makes nothing.

use serde_json::json;
use ugc_core::fixtures::CARS;
use ugc_core::fixtures::furniture::LAMP;

use super::{ADMIN_KEY, Cluster, models_made};
use crate::harness::exported::unzip;
use crate::harness::properties::{PROPERTY, Placed};
use crate::harness::{
    BLUE, DDS_HEADER_BYTES, HKX_MAGIC, ID, Master, RED, Server, assert_contains, assert_same_bytes,
    http, model, wait_until,
};

const UGC_MODELS_MADE: u32 = 37;

#[test]
fn physics_files_and_new_icons_are_added_by_a_baker() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let db = &cluster.site.db;
    let car = ID + 1;
    db.migrate_to_latest();
    db.add_brick(ID);
    db.add_build(car, CARS[0]);
    let baker = cluster.start_baker("pc", "");
    db.settle();
    baker.stop(&[]);

    let settings = "make_physics=1 icon_size=64";
    let front = cluster.start_front(settings);
    let baker = cluster.start_baker("pc", settings);
    let mesh = front.download(ID, "nif");
    assert!(front.download(ID, "hkx").starts_with(&HKX_MAGIC));

    for (kind, id) in [("model", ID), ("build6", car)] {
        let request = json!({ "kind": kind }).to_string();
        let answer = front.post_to_admin("regenerate-icons", ADMIN_KEY, &request);
        assert_eq!(answer.json()["queued"], 1);
        let small = (DDS_HEADER_BYTES + 64 * 64).to_string();
        wait_until("the new icon", || {
            let checksum = front.fetch(&format!("{}.checksum", Server::path(id, "dds")));
            String::from_utf8(checksum)
                .unwrap()
                .contains(&format!(">{small}<"))
        });
        front.download(id, "dds");
    }
    let sizes = db.select("size", "ugc_file_checksums WHERE file = 'icon.dds'");
    assert_eq!(sizes, vec![(DDS_HEADER_BYTES + 64 * 64).to_string(); 2]);
    assert_same_bytes(&front.download(ID, "nif"), &mesh);
    assert!(front.download(ID, "hkx").starts_with(&HKX_MAGIC));
    assert!(front.stats(ID)["physics"]["boxes"].as_u64() > Some(0));
    assert_eq!(models_made(&baker.stop(&[])), [0; 0]);
    front.stop(&[]);
}

#[test]
fn a_front_shows_exports_and_shares_a_property_that_a_baker_has_drawn() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let site = &cluster.site;
    site.db.set_up_properties();
    site.db.add_model(ID, &model(1, RED));
    let contents = [Placed::model(ID, 0.0), Placed::prebuilt(LAMP, 8.0)];
    site.db.add_property(PROPERTY, "Home", &contents);
    site.db.approve(PROPERTY);
    let baker = cluster.start_baker("pc", "");
    let front = cluster.start_front("public_gallery=1");
    front.wait_for_picture(PROPERTY, |picture| picture.red > 0 && picture.marker == 0);
    assert_eq!(front.property(PROPERTY)["notes"], json!([]));
    let listed = &front.api("items?kind=model")["items"][0];
    assert_eq!(listed["stored"], true);

    // Before anything has brought the meshes to this machine.
    assert!(!site.folder(ID).exists());
    site.run_line(&format!("export --property {PROPERTY} --out home.zip"))
        .assert_code(0);
    let by_command = unzip(&site.read("home.zip"));
    let path = format!("/api/properties/{PROPERTY}/export.zip");
    let by_console = unzip(
        &http::get_streamed(front.console(), &path, &[])
            .unwrap()
            .body,
    );
    assert!(by_command == by_console);
    let (_, placements) = by_command
        .iter()
        .find(|(name, _)| name.ends_with("placements.json"))
        .unwrap();
    assert_eq!(
        String::from_utf8_lossy(placements)
            .matches("\"made\"")
            .count(),
        2
    );

    let second = cluster.site.another_machine();
    let gallery = second.start_with(&cluster.settings("role=serve public_gallery=1"));
    let picture = format!("/gallery/{PROPERTY}/picture.png");
    wait_until("the gallery", || gallery.get(&picture).status == 200);
    let scene = gallery
        .get(&format!("/gallery/{PROPERTY}/scene.json"))
        .json();
    assert_contains(&scene.to_string(), "ground.glb");
    for index in 0..2 {
        let mesh = gallery.fetch(&format!("/gallery/{PROPERTY}/near/{index}.glb"));
        assert!(mesh.starts_with(b"glTF"));
    }
    for server in [front, gallery] {
        assert_eq!(server.figure("/store/uploaded"), 0);
        server.stop(&[]);
    }
    baker.stop(&[]);
}

#[test]
fn worlds_hear_from_the_linked_front_of_a_mesh_that_a_baker_has_changed() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let db = &cluster.site.db;
    let master = Master::start(ADMIN_KEY);
    db.set_master(master.port, ADMIN_KEY);
    let front = cluster.start_front("master_link=on");
    front.wait_for_status("/masterLinked", true);
    let baker_site = cluster.site.another_machine();
    baker_site.write("masterconfig.ini", "enable_ugc_server=1");
    let baker = baker_site.start_baker(&cluster.settings(""));

    let times_told = |id: i64| {
        let packets = master.packets(UGC_MODELS_MADE).concat();
        packets
            .windows(8)
            .filter(|bytes| *bytes == id.to_le_bytes())
            .count()
    };
    db.add_model(ID, &model(1, RED));
    wait_until("the first mesh", || times_told(ID) == 1);
    db.reset(ID);
    db.settle();
    db.add_brick(ID + 1);
    wait_until("the next model", || times_told(ID + 1) == 1);
    assert_eq!(times_told(ID), 1);

    db.rewrite(ID, &model(2, BLUE));
    db.reset(ID);
    wait_until("the new mesh", || times_told(ID) == 2);
    assert_eq!(front.stats(ID)["bricks"], 2);
    assert_eq!(baker.api("overview")["status"]["masterLinked"], false);
    baker.stop(&[]);
    front.stop(&[]);
}
