//! Real models from a database row to a checked download. `UGC_TEST_LARGE=1` adds the large ones, which take minutes.

use std::fs;

use ugc_core::bricks::builtin::{self, CARS, ROCKETS};
use ugc_core::formats::source;

use crate::harness::{ID, Site, wait_until};
use crate::requirements::real_data;

on_both_engines! {
    fn every_real_model_is_made_and_matches_its_checksum(site) {
        let Some(data) = real_data() else { return };
        let index = fs::read_to_string(data.join("models/index.tsv")).unwrap();
        let is_wanted = |fields: &Vec<&str>| !fields[0].starts_with("large/") || std::env::var_os("UGC_TEST_LARGE").is_some();
        let listed: Vec<Vec<&str>> = index.lines().skip(1).map(|line| line.split('\t').collect()).filter(is_wanted).collect();
        site.write("ugcconfig.ini", format!("client_location={}\n{}", data.join("client").display(), fs::read_to_string(site.path("ugcconfig.ini")).unwrap().replace("worker_threads=1", "worker_threads=2")));
        let server = site.start();
        for (id, fields) in (ID..).zip(&listed) {
            let blob = fs::read(data.join("models").join(fields[0])).unwrap();
            site.db.add_model(id, &blob);
            wait_until(fields[0], || matches!(site.db.row(id).get(..1), Some("1" | "2")));
            assert!(server.download(id, "lxfml") == *source::unwrap(&blob, usize::MAX).unwrap());
            if fields[3] == "0" {
                assert_eq!((site.db.row(id).as_str(), server.probe(id, "nif")), ("2|1|the LXFML has no bricks", 404));
                continue;
            }
            assert!(server.download(id, "nif").starts_with(b"Gamebryo") && server.download(id, "dds").starts_with(b"DDS "), "{}", fields[0]);
            let stats = server.get(&format!("/files/model/{id}/stats.json")).json();
            let triangles = stats["lods"][0]["opaqueBefore"].as_u64().unwrap() + stats["lods"][0]["transparent"].as_u64().unwrap();
            assert_eq!([stats["bricks"].to_string(), triangles.to_string()], [fields[3], fields[5]], "{}", fields[0]);
        }
        server.stop(&[]);
    }
}

#[test]
fn our_kits_assemble_through_the_games_own_topology_rows() {
    let Some(data) = real_data() else { return };
    let site = Site::sqlite();
    let kit_icons = [("rocket", ROCKETS[0]), ("car", CARS[0])].map(|(name, modules)| {
        (
            site.run(&["make-modular", modules, name]),
            fs::read(site.path(&format!("{name}/icon.png"))).unwrap(),
        )
            .1
    });

    // Each kit module takes the place of a real one's mesh.
    site.write(
        "resServer/CDServer.sqlite",
        fs::read(data.join("client/res/CDServer.sqlite")).unwrap(),
    );
    site.db.execute(&format!(
        "ATTACH '{}' AS client",
        site.path("resServer/CDServer.sqlite").display()
    ));
    let real = "ComponentsRegistry m JOIN ModuleComponent c ON c.id = m.component_id AND m.component_type = 28 \
                JOIN ComponentsRegistry r ON r.id = m.id AND r.component_type = 2 JOIN RenderComponent a ON a.id = r.component_id \
                WHERE m.id IN (4713, 4714, 4715) OR m.id BETWEEN 8129 AND 8135";
    let kits = builtin::client_files();
    for row in site
        .db
        .select("c.buildType || '-' || c.partCode, a.render_asset", real)
    {
        let (module, asset) = row.split_once('|').unwrap();
        let path = format!("res/{}", asset.replace('\\', "/").to_lowercase());
        for (from, to) in [
            (format!("module-{module}.nif"), path.clone()),
            (
                "checks.dds".into(),
                format!("{}/checks.dds", path.rsplit_once('/').unwrap().0),
            ),
        ] {
            site.write(
                &to,
                &kits
                    .iter()
                    .find(|(name, _)| name.ends_with(&from))
                    .unwrap()
                    .1,
            );
        }
    }
    site.db.add_build(ID, "1:4713+1:4714+1:4715");
    site.db
        .add_build(ID + 1, "1:8129+1:8130+1:8131+1:8132+1:8133+1:8134+1:8135");
    let server = site.start();
    server.wait_for_status("/made", 2);
    assert!(
        server.status()["recent"]
            .as_array()
            .unwrap()
            .iter()
            .all(|result| result["message"] == ""),
        "no module or texture is left out"
    );

    let covered = |png: &[u8]| {
        image::load_from_memory(png)
            .unwrap()
            .into_rgba8()
            .pixels()
            .map(|pixel| pixel[3] > 127)
            .collect::<Vec<_>>()
    };
    let differing = |id: i64, own: &[u8]| {
        covered(&server.fetch(&format!("/files/modular/{id}/icon.png")))
            .into_iter()
            .zip(covered(own))
            .filter(|(a, b)| a != b)
            .count()
    };
    // The game's rows turn both by a quarter, which the rocket's own pose undoes.
    assert!(differing(ID, &kit_icons[0]) < 300 && differing(ID + 1, &kit_icons[1]) > 300);
    server.stop(&[]);
}
