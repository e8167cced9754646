//! No owner and no address can keep the workers to itself.

use crate::harness::{
    BLUE, ID, RED, Row, Server, Site, assert_same_bytes, http, model, wait_until,
};

const GREEDY: i64 = 1;
const MODEST: i64 = 2;

on_both_engines!(owners_take_turns_however_many_rows_one_has);
fn owners_take_turns_however_many_rows_one_has(site: Site) {
    // The queue goes from the highest id down, and these fill many polls.
    for id in 101..=130 {
        site.db.add_model_of(GREEDY, id, &model(1, RED));
    }
    for id in [1, 2] {
        site.db.add_model_of(MODEST, id, &model(1, RED));
    }
    let server = site.start_with("poll_batch=4");
    server.wait_for_status("/made", 32);
    assert_eq!(server.results()[..6], [130, 2, 129, 1, 128, 127]);
    server.stop(&[]);
}

#[test]
fn a_requested_brick_overtakes_three_endless_jobs_on_the_only_worker() {
    let site = Site::sqlite();
    let endless = [ID + 1, ID + 2, ID + 3];
    for id in endless {
        site.db.add_model_of(GREEDY, id, &model(5, BLUE));
    }
    site.inject(&endless.map(|id| format!("spin {id}")).join("\n"));
    let server = site.start();
    site.db.wait_for_row(ID + 3, Row::CLAIMED);
    for id in endless {
        assert_eq!(server.probe(id, "nif"), 408);
    }
    site.db.wait_for_row(ID + 1, Row::CLAIMED);

    site.db.add_model_of(MODEST, ID, &model(1, RED));
    server.download(ID, "nif");
    server.wait_for_result(ID);
    assert_eq!(server.results(), [ID]);
    assert_eq!(server.figure("/active"), 1);
    assert_eq!(site.db.row(ID + 2), Row::UNTRIED);

    site.clear_faults();
    site.db.settle();
    for id in endless {
        assert_eq!(site.db.row(id), Row::MADE);
    }
    let once_parked = server.download(ID + 3, "nif");
    site.db.reset(ID + 3);
    site.db.settle();
    assert_same_bytes(&server.download(ID + 3, "nif"), &once_parked);
    server.stop(&[]);
}

#[test]
fn a_stop_hands_parked_jobs_back_at_no_cost() {
    let site = Site::sqlite();
    site.inject(&format!("spin {ID}\nspin {}", ID + 1));
    site.db.add_brick(ID);
    let server = site.start();
    site.db.wait_for_row(ID, Row::CLAIMED);
    site.db.add_brick(ID + 1);
    assert_eq!(server.probe(ID + 1, "nif"), 408);
    site.db.wait_for_row(ID + 1, Row::CLAIMED);

    server.stop(&[]);
    assert_eq!(site.db.row(ID), Row::UNTRIED);
    assert_eq!(site.db.row(ID + 1), Row::UNTRIED);
}

#[test]
fn addresses_take_turns() {
    const EVICTED: i64 = 40;
    let site = Site::sqlite();
    site.db.add_the_servers_columns();
    // Each has an owner of its own, so that only the address tells the flood from the rest.
    for id in 1..=EVICTED + 1 {
        site.db.add_model_of(100 + id, id, &model(1, RED));
    }
    site.db.execute("UPDATE ugc SET is_optimized = 1");
    site.stall(1);
    let server = site.start_with("trusted_proxies=127.0.0.1 poll_interval_ms=60000");
    server.wait_for_database();

    for id in 1..=EVICTED {
        ask_until_queued(&server, "192.0.2.1", id);
    }
    ask_until_queued(&server, "192.0.2.2", EVICTED + 1);
    site.clear_faults();
    server.wait_for_status("/made", EVICTED + 1);
    assert_eq!(server.results()[..3], [1, EVICTED + 1, 2]);
    server.stop(&[]);
}

/// The ids are asked for in order from 1, and the first of them holds the worker.
fn ask_until_queued(server: &Server, client: &str, id: i64) {
    let path = Server::sd0_path(id, "nif");
    let headers = [("X-Forwarded-For", client)];
    wait_until("the request to be queued", || {
        let answer = http::request(server.port, "GET", &path, &headers, b"");
        assert_eq!(answer.status, 408);
        server.figure("/active") + server.figure("/queued") == id as u64
    });
}
