//! The database as the queue: which row goes first, and what its result says.

use ugc_core::formats::sd0;

use crate::harness::{ID, RED, Row, Site, assert_lacks, model, model_lxfml};

/// Its error quotes a line break and the start of a log line.
const FORGED_LOG_LINE: &str = "<LXFML><Bricks><Brick><Part designID='1'>\
    <Bone transformation=\"1,0,0,0,1,0,0,0,1,0,0,x'\n[01-01-26 \u{1f600}\"/>\
    </Part></Brick></Bricks></LXFML>";

on_both_engines!(a_broken_model_fails_alone_with_its_reason);
fn a_broken_model_fails_alone_with_its_reason(site: Site) {
    let good = model(2, RED);
    let of_unknown_designs = model_lxfml(2, RED).replace("designID=\"", "designID=\"1");
    let broken: [(&[u8], &str); 6] = [
        (&good[..40], "sd0 chunk 1 declares"),
        (
            b"\x93\x02noise",
            "the data is not sd0, zlib, an .lxf zip or XML",
        ),
        (
            of_unknown_designs.as_bytes(),
            "the client has no geometry for any of the model's designs (19000402)",
        ),
        (
            FORGED_LOG_LINE.as_bytes(),
            "LXFML line 2: the transformation of brick 1 (design 1) holds \
             \"x'\\n[01-01-26 \\u{1f600}\"",
        ),
        (b"", "the LXFML has no bricks"),
        (sd0::HEADER, "the LXFML has no bricks"),
    ];
    site.db.add_model(ID, &good);
    for (id, (blob, _)) in (ID + 1..).zip(broken) {
        site.db.add_model(id, blob);
    }
    let before = players_data(&site);

    let server = site.start();
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    for (id, (_, reason)) in (ID + 1..).zip(broken) {
        site.db.row(id).assert_failed(1, reason);
    }
    assert_eq!(players_data(&site), before);
    // The two without bricks count as empty.
    server.wait_for_status("/failed", 4);
    let log = server.stop(&["failed: "]);
    assert_lacks(&log, "\n[01-01-26");
}

fn players_data(site: &Site) -> Vec<Vec<String>> {
    let columns = ["id", "account_id", "character_id", "HEX(lxfml)", "filename"];
    site.db.select_rows(&columns, "ugc ORDER BY id")
}

on_both_engines!(fewest_attempts_and_highest_ids_go_first_but_a_request_beats_them_all);
fn fewest_attempts_and_highest_ids_go_first_but_a_request_beats_them_all(site: Site) {
    site.db.add_the_servers_columns();
    site.db.add_models(1..9, &model(1, RED));
    site.db.update_model(7, "process_attempts = 1");
    site.stall(8);
    let server = site.start_with("poll_batch=2");
    server.wait_for_status("/active", 1);
    assert_eq!(server.probe(1, "nif"), 408);
    site.clear_faults();
    server.wait_for_status("/made", 8);
    assert_eq!(server.results(), [8, 1, 6, 5, 4, 3, 2, 7]);
    server.stop(&[]);
}

on_both_engines!(a_reset_or_a_rewrite_during_a_job_is_not_overwritten);
fn a_reset_or_a_rewrite_during_a_job_is_not_overwritten(site: Site) {
    site.db.add_brick(ID);
    site.stall(ID);
    let server = site.start_with("log_debug_statements=1");
    server.wait_for_stall(ID, 0);
    assert_eq!(site.db.row(ID), Row::CLAIMED);
    site.db.rewrite(ID, &model(2, RED));
    site.db.reset(ID);
    site.clear_faults();
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    assert_eq!(server.stats(ID)["bricks"], 2);

    // This time nothing but the LXFML changes during the job.
    site.stall(ID);
    site.db.reset(ID);
    server.wait_for_stall(ID, 1);
    assert_eq!(site.db.row(ID), Row::CLAIMED);
    site.db.rewrite(ID, &model(3, RED));
    site.clear_faults();
    site.db.settle();
    assert_eq!(site.db.row(ID), Row::MADE);
    assert_eq!(server.stats(ID)["bricks"], 3);

    let log = server.stop(&[]);
    assert_eq!(log.matches("was reset, rewritten or deleted").count(), 2);
}

on_both_engines!(lxfml_rewritten_without_a_reset_is_noticed_at_the_next_start);
fn lxfml_rewritten_without_a_reset_is_noticed_at_the_next_start(site: Site) {
    let rewritten = ID + 55;
    // The sweep goes by ascending id, so it has seen every other row when it reaches this one.
    let last = ID + 60;
    site.db.add_models(ID..last + 1, &model(1, RED));
    site.make_all(&[]);
    site.db.rewrite(rewritten, &model(2, RED));
    site.db.rewrite(last, &model(2, RED));

    let server = site.start();
    server.wait_for_result(rewritten);
    server.wait_for_result(last);
    site.db.settle();
    let mut made_again = server.results();
    made_again.sort();
    assert_eq!(made_again, [rewritten, last]);
    server.stop(&[]);
}

#[test]
fn a_row_that_cannot_be_read_is_reported_once_and_holds_up_no_other() {
    let site = Site::sqlite();
    site.db.execute(
        "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES ('five', 1, 7, x'')",
    );
    let server = site.start();
    for id in [ID, ID + 1] {
        site.db.add_brick(id);
        site.db.wait_for_row(id, Row::MADE);
    }
    assert_eq!(server.health()["status"], "ok");
    let warning = "a row of the game database cannot be read";
    assert_eq!(server.stop(&[warning]).matches(warning).count(), 1);
}
