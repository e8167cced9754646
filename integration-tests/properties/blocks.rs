//! A blocked model stays refused, whatever happens to the server, its folder or its database.

use std::fs;

use serde_json::json;

use crate::harness::{ID, Row, Server, Site, State, assert_contains, http, wait_until};

const OTHER: i64 = ID + 1;
const ADMIN_KEY: &str = "master-password";

fn public_paths(id: i64) -> Vec<String> {
    let mut paths = Vec::new();
    for extension in ["lxfml", "nif", "hkx", "dds"] {
        let path = Server::path(id, extension);
        paths.extend([format!("{path}.gz"), format!("{path}.checksum")]);
        paths.push(Server::sd0_path(id, extension));
    }
    for name in ["icon.png", "stats.json", "model.nif", "model.noao.nif"] {
        paths.push(format!("/files/model/{id}/{name}"));
    }
    paths
}

#[track_caller]
fn assert_refused(server: &Server) {
    for path in public_paths(ID) {
        assert_eq!(server.get(&path).status, 404, "{path}");
    }
}

#[track_caller]
fn assert_served(server: &Server, id: i64) {
    for path in public_paths(id) {
        assert_eq!(
            http::ask_again_after_408(&path, || server.get(&path)).status,
            200,
            "{path}"
        );
    }
}

fn start_with_two_models(site: &Site) -> Server {
    site.db.add_brick(ID);
    site.db.add_brick(OTHER);
    site.db.set_master(1, ADMIN_KEY);
    let server = site.start_with("make_physics=1");
    site.db.settle();
    server
}

fn wait_for_table(site: &Site, blocked: &str) {
    wait_until("the database's list", || {
        site.db
            .try_select(&["blocked"], "ugc_server_blocks")
            .is_ok_and(|rows| rows == [[blocked]])
    });
}

on_both_engines!(a_block_holds_through_a_remake_and_the_loss_of_either_list);
fn a_block_holds_through_a_remake_and_the_loss_of_either_list(site: Site) {
    let server = start_with_two_models(&site);
    assert_served(&server, ID);
    server.set_blocked(ID, true);
    server.set_blocked(ID, true);
    assert_refused(&server);
    assert_served(&server, OTHER);
    let preview = json!({ "kind": "model", "id": ID.to_string() }).to_string();
    assert_eq!(
        server.post_to_admin("preview", ADMIN_KEY, &preview).status,
        404
    );
    assert_eq!(server.api(&format!("items/model/{ID}"))["isBlocked"], true);
    assert_eq!(server.api("blocks")[0]["id"], ID.to_string());

    site.run_line("remake --all").assert_code(0);
    site.db.settle();
    assert_refused(&server);
    wait_for_table(&site, "1");
    server.stop(&[]);

    // As after a restore of an older dump.
    site.db.execute("DROP TABLE ugc_server_blocks");
    let server = site.start();
    assert_refused(&server);
    wait_for_table(&site, "1");
    server.stop(&[]);

    fs::remove_dir_all(site.path("ugc")).unwrap();
    let server = site.start();
    server.wait_for_database();
    assert_refused(&server);
    let old_list = site.read("ugc/.blocks.json");
    server.set_blocked(ID, false);
    assert_served(&server, ID);
    wait_for_table(&site, "0");
    server.stop(&[]);

    site.write("ugc/.blocks.json", old_list);
    let server = site.start();
    server.wait_for_database();
    assert_served(&server, ID);
    let unknown = http::post_json(
        server.console(),
        "/api/items/model/5/block",
        &json!({ "blocked": true }),
    );
    assert_eq!(unknown.status, 404);
    server.stop(&[]);
}

#[test]
fn a_block_is_given_and_holds_through_a_crash_while_the_database_is_down() {
    let Some(mut site) = Site::mariadb() else {
        return;
    };
    let server = start_with_two_models(&site);
    site.db.stop_engine();
    server.wait_for_status("/databaseUp", false);
    server.set_blocked(ID, true);
    assert_refused(&server);
    server.kill();

    let server = site.start();
    assert_refused(&server);
    assert_eq!(server.probe(OTHER, "nif"), 200);
    site.db.start_engine();
    wait_for_table(&site, "1");
    server.stop(&["keeps trying"]);
}

#[test]
fn a_block_reaches_another_server_on_the_same_database() {
    let site = Site::sqlite();
    let first = start_with_two_models(&site);
    let second = site.start();
    second.wait_for_database();
    first.set_blocked(ID, true);
    wait_until("the second server", || second.probe(ID, "nif") == 404);
    second.set_blocked(ID, false);
    wait_until("the first server", || first.probe(ID, "nif") == 200);
    first.stop(&[]);
    second.stop(&[]);
}

on_both_engines!(a_model_that_was_deleted_for_good_comes_back_only_by_its_id);
fn a_model_that_was_deleted_for_good_comes_back_only_by_its_id(site: Site) {
    let server = start_with_two_models(&site);
    // A deletion passes over an item whose job has not ended.
    server.wait_for_result(ID);
    let deletion = json!({ "ids": [ID], "after": "gone" }).to_string();
    server.post_to_admin("delete", ADMIN_KEY, &deletion);
    server.wait_for_status("/purge/state", "done");
    site.db.update_model(
        OTHER,
        "is_optimized = 2, process_error = 'a brick was missing'",
    );

    let failed = site.run_line("remake --failed");
    assert_contains(
        &failed.output,
        "Left alone, since the dashboard deleted them for good: 1",
    );
    assert_contains(&failed.output, "models 1,");
    site.run_line("remake --all").assert_code(0);
    for scope in ["failed", "all"] {
        let answer = http::post_json(server.console(), "/api/remake", &json!({ "scope": scope }));
        assert_eq!(answer.status, 200);
    }
    site.db.settle();
    assert_eq!(site.db.row(ID).state, State::Failed);
    assert_eq!(site.db.row(OTHER).state, State::Done);
    assert_eq!(server.probe(ID, "nif"), 404);

    site.run_line(&format!("remake {ID}")).assert_code(0);
    site.db.wait_for_row(ID, Row::MADE);
    server.stop(&[]);
}
