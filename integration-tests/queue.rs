use ugc_core::formats::sd0;

use crate::harness::{ID, Site, let_time_pass, model, wait_until};

on_both_engines! {
    fn a_broken_model_fails_alone_with_its_reason(site) {
        let good = model(2, 21);
        let unknown = String::from_utf8(sd0::read(&good, 1 << 20).unwrap()).unwrap().replace("designID=\"", "designID=\"1");
        let forged = "<LXFML><Bricks><Brick><Part designID='1'><Bone transformation=\"1,0,0,0,1,0,0,0,1,0,0,x'\n[01-01-26 \u{1f600}\"/></Part></Brick></Bricks></LXFML>";
        let rows: [(&[u8], &str); 7] = [
            (&good, "1|1|"),
            (&good[..40], "2|1|sd0 chunk 1 declares"),
            (b"\x93\x02noise", "2|1|the data is not sd0, zlib, an .lxf zip or XML"),
            (unknown.as_bytes(), "2|1|the client has no geometry for any of the model's designs (19000402)"),
            (forged.as_bytes(), "2|1|LXFML line 2: the transformation of brick 1 (design 1) holds \"x'\\n[01-01-26 \\u{1f600}\""),
            (b"", "2|1|the LXFML has no bricks"),
            (sd0::HEADER, "2|1|the LXFML has no bricks"),
        ];
        (ID..).zip(rows).for_each(|(id, (blob, _))| site.db.add_model(id, blob));
        let untouched = || site.db.select("id, account_id, character_id, HEX(lxfml), filename", "ugc ORDER BY id");
        let (before, server) = (untouched(), site.start());
        site.db.settle();
        for (id, (_, expected)) in (ID..).zip(rows) {
            assert!(site.db.row(id).starts_with(expected), "{}", site.db.row(id));
        }
        assert_eq!(untouched(), before);
        assert!(!server.log().contains("\n[01-01-26"));
        server.wait_for_status("/failed", 4);
        server.stop(&["failed: "]);
    }

    fn fewest_attempts_and_highest_ids_go_first_but_a_request_beats_them_all(site) {
        site.start().wait_for_log("The database is ready");
        (1..=8).for_each(|id| site.db.add_model(id, &model(1, 21)));
        site.db.execute("UPDATE ugc SET process_attempts = 1 WHERE id = 7");
        site.inject("stall 8");
        let server = site.start_with("poll_batch=2");
        server.wait_for_status("/active", 1);
        assert_eq!(server.probe(1, "nif"), 408);
        site.inject("");
        server.wait_for_status("/made", 8);
        assert_eq!(server.results(), [8, 1, 6, 5, 4, 3, 2, 7]);
        server.stop(&[]);
    }

    fn a_reset_or_a_rewrite_during_a_job_is_not_overwritten(site) {
        site.db.add_model(ID, &model(1, 21));
        site.inject(&format!("stall {ID}"));
        let server = site.start();
        let bricks = || server.get(&format!("/files/model/{ID}/stats.json")).json()["bricks"].clone();
        for (round, also_reset) in [(2, true), (3, false)] {
            wait_until("the claim", || site.db.row(ID) == "0|1|");
            let_time_pass();
            site.db.rewrite(ID, &model(round, 21));
            if also_reset {
                site.db.reset(ID);
            }
            site.inject("");
            site.db.settle();
            assert_eq!((site.db.row(ID).as_str(), bricks()), ("1|1|", round.into()));
            site.inject(&format!("stall {ID}"));
            site.db.reset(ID);
        }
        assert_eq!(server.log().matches("was reset, rewritten or deleted").count(), 2);
        server.stop(&[]);
    }

    fn lxfml_rewritten_without_a_reset_is_noticed_at_the_next_start(site) {
        (0..60).for_each(|offset| site.db.add_model(ID + offset, &model(1, 21)));
        let server = site.start();
        site.db.settle();
        server.stop(&[]);
        site.db.rewrite(ID + 55, &model(2, 21));
        let server = site.start();
        server.wait_for_status("/made", 1);
        let_time_pass();
        assert_eq!(server.results(), [ID + 55]);
        server.stop(&[]);
    }
}
