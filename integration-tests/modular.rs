use std::fs;

use ugc_core::bricks::builtin::{self, CARS, ROCKETS};

use crate::harness::{ID, Site, model, wait_until};

on_both_engines! {
    fn one_icon_serves_every_build_of_the_same_modules(site) {
        for (id, modules) in (ID..).zip([ROCKETS[0], "1:90003;1:90001;1:90002;", CARS[0], "1:5", "junk"]) {
            site.db.add_build(id, modules);
        }
        let server = site.start_with("worker_threads=2");
        site.db.settle();
        assert!(server.download(ID, "dds") == server.download(ID + 1, "dds") && server.download(ID, "dds") != server.download(ID + 2, "dds"));
        assert_eq!(server.get(&format!("/files/modular/{ID}/combo.json")).text(), r#"{"buildType":3,"key":"90001-90002-90003"}"#);
        assert_eq!(site.db.row(ID + 3), "2|1|the client database knows no module with LOT 5");
        assert!(site.db.row(ID + 4).starts_with("2|1|the module list \"junk\" names 0 modules"));
        assert_eq!([server.probe(ID + 3, "dds"), server.probe(ID, "nif")], [404; 2]);
        server.wait_for_status("/reused", 1);
        assert_eq!(site.files("ugc/modular").iter().filter(|(name, _)| name.ends_with("icon.png")).count(), 2);

        let car = server.download(ID + 2, "dds");
        fs::remove_dir_all(site.path("ugc/modular")).unwrap();
        assert!(server.probe(ID + 2, "dds") == 408 && server.download(ID + 2, "dds") == car);
        server.stop(&["failed: "]);
    }
}

#[test]
fn presets_lie_over_the_settings_and_a_pose_of_the_operators_beats_the_rockets_own() {
    let site = Site::sqlite();
    site.db.migrate_to_latest();
    site.db.add_build(ID, ROCKETS[0]);
    site.db.add_model(ID + 1, &model(1, 21));
    let icons_with = |settings: &str, presets: &[(&str, &str)]| {
        site.db.execute("DELETE FROM ugc_icon_settings; UPDATE ugc SET is_optimized = 0; UPDATE ugc_modular_build SET is_optimized = 0");
        presets.iter().for_each(|(target, params)| {
            site.db.execute(&format!(
                "INSERT INTO ugc_icon_settings (target, params) VALUES ('{target}', '{params}')"
            ))
        });
        let server = site.start_with(settings);
        site.db.settle();
        let icons = [ID, ID + 1].map(|id| server.download(id, "dds"));
        server.stop(&[]);
        icons
    };
    let (combination, own) = ("combo:90001-90002-90003", &format!("model:{}", ID + 1));
    let [own_pose, plain_model] = icons_with(
        "modular_icon_yaw=53.36",
        &[("kind:build6", r#"{"yaw":9}"#), (combination, "broken")],
    );
    let [turned, same_model] = icons_with("modular_icon_yaw=80", &[]);
    assert!(turned != own_pose && same_model == plain_model);
    let layered = icons_with(
        "icon_pitch=-30",
        &[
            ("kind:build3", r#"{"yaw":1,"pitch":19.54}"#),
            (combination, r#"{"yaw":80}"#),
            (own, r#"{"pitch":19.54}"#),
        ],
    );
    assert!(layered == [turned, plain_model]);
}

#[test]
fn a_packed_client_serves_models_and_builds_and_a_missing_pack_is_named() {
    let site = Site::sqlite();
    builtin::write_files(
        &site.path("packed"),
        &builtin::packed(&builtin::client_files())
            .into_iter()
            .filter(|(name, _)| !name.ends_with("mesh.pk"))
            .collect(),
    )
    .unwrap();
    site.db.add_model(ID, &model(1, 21));
    site.db.add_build(ID + 1, CARS[0]);
    let (client_before, server) = (
        site.files("packed"),
        site.start_with("client_location=packed/client"),
    );
    site.db.settle();
    assert!(
        site.db.row(ID) == "1|1|"
            && site.db.row(ID + 1).contains("mesh.pk, which is missing")
            && site.files("packed") == client_before
    );
    server.stop(&["mesh.pk"]);
}

#[test]
fn builds_wait_for_a_client_database_and_the_pointer_to_one_is_followed() {
    let site = Site::sqlite();
    fs::remove_file(site.path("res/cdclient.fdb")).unwrap();
    site.db.add_build(ID, "1:11");
    site.db.add_model(ID + 1, &model(1, 21));
    let server = site.start();
    server.wait_for_log("cars and rockets need the client database");
    wait_until("the model, which does not need it", || {
        site.db.row(ID + 1) == "1|1|"
    });

    site.write("resServer/copy.fdb", "");
    site.db.execute(&format!(
        "ATTACH '{}' AS client; CREATE TABLE client.ComponentsRegistry AS SELECT 11 id, 28 component_type, 1 component_id UNION SELECT 11, 2, 1 UNION SELECT NULL, 2, 1; \
         CREATE TABLE client.ModuleComponent AS SELECT 1 id, 2 partCode, '3' buildType, NULL xml; \
         CREATE TABLE client.ModularBuildComponent AS SELECT 1 id, 3 buildType, '<ModularBuild/>' xml; \
         CREATE TABLE client.RenderComponent AS SELECT 1 id, 'MESH\\\\kits\\module-3-2.nif' render_asset; DETACH client",
        site.path("resServer/copy.sqlite").display()
    ));
    site.write("resServer/cdclient-current", "copy.fdb\r\ncopy.sqlite\r\n");
    site.db.settle();
    assert_eq!(site.db.row(ID), "1|1|");
    server.stop(&["must wait"]);
}
