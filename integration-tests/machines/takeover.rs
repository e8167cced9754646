//! Bakers that die or freeze in the middle of a job.

use rustix::process::Signal;

use super::{Cluster, models_made, wait_for_bricks};
use crate::harness::{BLUE, ID, RED, Row, Server, assert_same_bytes, model};

/// Where a job can be held, and what its server logs then.
const STEPS: [(&str, &str); 4] = [
    ("stall", "stalled by an injected fault"),
    ("stall-before-blobs", "Held by the fault"),
    ("stall-before-record", "Held by the fault"),
    ("stall-before-pointer", "Held by the fault"),
];

/// All at once, since each lease takes half a minute to expire.
#[test]
fn at_any_step_another_takes_over_and_a_late_result_changes_nothing() {
    let Some(cluster) = Cluster::on_mariadb_and_s3() else {
        return;
    };
    let db = &cluster.site.db;
    db.migrate_to_latest();
    let front = cluster.start_front("max_stall_seconds=600");
    let mut ids = ID..;
    let mut hold_a_baker = |(fault, words): (&str, &str)| {
        let id = ids.next().unwrap();
        db.add_model(id, &model(1, RED));
        let settings = "log_debug_statements=1 max_stall_seconds=600";
        let faults = format!("{fault} {id}");
        let baker = cluster.start_baker_with_faults(&format!("pc{id}"), settings, &faults);
        baker.server.wait_for_log(words);
        baker.server.signal(Signal::STOP);
        (id, baker)
    };
    let frozen = STEPS.map(&mut hold_a_baker);
    let killed = STEPS.map(&mut hold_a_baker);
    let all_ids = ID..ID + 2 * STEPS.len() as i64;
    for (_, baker) in killed {
        baker.server.kill();
    }

    // This one is only slow, and keeps its lease for as long as it renews it.
    let slow_id = all_ids.end;
    db.add_brick(slow_id);
    let slow = cluster.start_baker_with_faults(
        "slow",
        "max_stall_seconds=600",
        &format!("stall {slow_id}"),
    );
    db.wait_for_row(slow_id, Row::CLAIMED);
    for id in all_ids.clone() {
        assert_eq!(front.probe(id, "nif"), 408);
        db.rewrite(id, &model(2, BLUE));
    }
    let last_id = slow_id + 1;
    db.add_brick(last_id);
    let last = cluster.start_baker_with_faults("last", "", &format!("stall {last_id}"));
    db.wait_for_row(last_id, Row::CLAIMED);
    last.server.kill();

    let rescuer = cluster.start_baker("rescuer", "");
    for id in all_ids.clone().chain([last_id]) {
        db.wait_for_row(id, Row::MADE_AT_SECOND_ATTEMPT);
    }
    assert_eq!(db.row(slow_id), Row::CLAIMED);
    slow.site.clear_faults();
    db.wait_for_row(slow_id, Row::MADE);

    let in_force = || {
        let pointers = db.select_rows(&["folder_id", "record"], "ugc_server_pointers ORDER BY 1");
        (pointers, db.select("md5", "ugc_file_checksums ORDER BY 1"))
    };
    let before = in_force();
    let meshes: Vec<Vec<u8>> = all_ids
        .clone()
        .map(|id| front.download(id, "nif"))
        .collect();
    for (id, baker) in frozen {
        baker.site.clear_faults();
        baker.server.signal(Signal::CONT);
        baker
            .server
            .wait_for_log(&format!("Another server has taken model {id} over"));
        assert_eq!(models_made(&baker.stop(Server::AFTER_A_FREEZE)), [0; 0]);
    }
    assert_eq!(in_force(), before);
    for (id, mesh) in all_ids.zip(meshes) {
        wait_for_bricks(&front, id, 2);
        assert_same_bytes(&front.download(id, "nif"), &mesh);
    }
    for machine in [slow, rescuer] {
        machine.stop(&[]);
    }
    front.stop(&[]);
}

#[test]
fn a_late_icon_does_not_bring_back_the_mesh_that_it_was_drawn_of() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let db = &cluster.site.db;
    db.add_model(ID, &model(1, RED));
    let front = cluster.start_front("");
    let late = cluster.start_baker("late", "");
    db.settle();
    late.site.inject(&format!("stall-before-pointer {ID}"));
    cluster.site.run_line("remake --icons").assert_code(0);
    late.server.wait_for_log("Held by the fault");

    // It must not be frozen while it holds SQLite's write lock.
    db.execute("BEGIN IMMEDIATE");
    late.server.process.freeze();
    db.rewrite(ID, &model(2, BLUE));
    db.reset(ID);
    db.execute("COMMIT");
    let other = cluster.start_baker("other", "");
    wait_for_bricks(&front, ID, 2);
    let icon = front.download(ID, "dds");
    other.stop(&[]);

    late.site.clear_faults();
    late.server.signal(Signal::CONT);
    // It finds itself overtaken, and draws the icon of the new mesh.
    late.server
        .wait_for_api("overview", |overview| overview["iconsRedrawn"] == 1);
    let second = cluster.start_second_front();
    wait_for_bricks(&second.server, ID, 2);
    assert_same_bytes(&second.server.download(ID, "dds"), &icon);
    late.stop(Server::AFTER_A_FREEZE);
}

#[test]
fn a_baker_that_starts_again_takes_up_its_own_job_without_waiting_for_the_lease() {
    let cluster = Cluster::on_sqlite_and_a_folder();
    let db = &cluster.site.db;
    db.add_brick(ID);
    let baker = cluster.start_baker_with_faults("pc", "", &format!("stall {ID}"));
    db.wait_for_row(ID, Row::CLAIMED);
    baker.server.kill();
    // Its row now looks as if it were renewed for ever.
    db.execute(
        "CREATE TRIGGER renew AFTER UPDATE ON ugc_server_machines
         BEGIN UPDATE ugc_server_machines SET seen_at = NEW.seen_at; END",
    );
    baker.site.clear_faults();
    let again = baker.site.start_baker(&cluster.settings(""));
    db.wait_for_row(ID, Row::MADE_AT_SECOND_ATTEMPT);
    again.stop(&[]);
}
