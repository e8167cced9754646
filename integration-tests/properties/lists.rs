//! The console's list of properties, the weights, and where a model stands.

use serde_json::{Value, json};
use ugc_core::fixtures::furniture::LAMP;

use super::{BLUE_MODEL, RED_MODEL, each, furnish};
use crate::harness::properties::{ACCOUNT_NAME, OWNER_NAME, PROPERTY, Placed};
use crate::harness::{CHARACTER, ID, RED, Server, Site, http, model, wait_until};

const OTHER_OWNER: i64 = ID + 8;

fn names(server: &Server, query: &str) -> Vec<Value> {
    each(
        &server.api(&format!("properties?{query}"))["properties"],
        "name",
    )
}

on_both_engines!(properties_are_found_by_name_character_account_and_verdict);
fn properties_are_found_by_name_character_account_and_verdict(site: Site) {
    furnish(&site);
    site.db.execute(&format!(
        "INSERT INTO charinfo (id, account_id, name) VALUES ({OTHER_OWNER}, 2, 'Pirate')"
    ));
    for (id, name, changes) in [
        (
            PROPERTY + 1,
            "Château 100%",
            "mod_approved = 1, last_updated = 9".to_owned(),
        ),
        (
            PROPERTY + 2,
            "Cove",
            format!("owner_id = {OTHER_OWNER}, rejection_reason = 'No'"),
        ),
        (
            PROPERTY + 3,
            "Den",
            "privacy_option = 1, zone_id = 1450".to_owned(),
        ),
    ] {
        site.db.add_property(id, name, &[]);
        site.db.update_property(id, &changes);
    }
    let server = site.start();
    server.wait_for_database();

    let all = server.api("properties")["properties"].clone();
    assert_eq!(each(&all, "name"), ["Château 100%", "Den", "Cove", "Home"]);
    assert_eq!(
        each(&all, "verdict"),
        ["approved", "unreviewed", "rejected", "awaiting"]
    );
    assert_eq!(
        each(&all, "privacy"),
        ["public", "friends", "public", "public"]
    );
    assert_eq!(each(&all, "world")[..2], ["Block Yard", "Raven Bluff"]);
    assert_eq!(
        [&all[0]["owner"], &all[0]["account"]],
        [OWNER_NAME, ACCOUNT_NAME]
    );
    for (query, expected) in [
        ("search=+CHATEAU".to_owned(), &["Château 100%"][..]),
        ("search=%25".to_owned(), &["Château 100%"]),
        ("search=pira".to_owned(), &["Cove"]),
        (
            "search=Secret-Login&review=approved".to_owned(),
            &["Château 100%"],
        ),
        (format!("search={PROPERTY}"), &["Home"]),
        (format!("owner={OTHER_OWNER}"), &["Cove"]),
        ("review=awaiting".to_owned(), &["Home"]),
        ("search='+OR+1=1".to_owned(), &[]),
        ("offset=3".to_owned(), &["Home"]),
    ] {
        assert_eq!(names(&server, &query), expected, "{query}");
    }
    assert_eq!(
        http::get(server.console(), "/api/properties?review=lost").status,
        400
    );
    server.stop(&[]);
}

/// As its stored files say.
fn weight_on_disk(site: &Site, server: &Server, id: i64) -> Value {
    let stats = server.stats(id);
    let nearest = &stats["lods"][0];
    let count = |name: &str| nearest[name].as_u64().unwrap();
    let size = |name: &str| site.folder(id).join(name).metadata().unwrap().len();
    json!({
        "bricks": stats["bricks"],
        "triangles": count("opaqueAfter") + count("transparentAfter"),
        "drawCalls": count("shapes"),
        "downloadBytes": size("model.nif.gz") + size("icon.dds.gz") + size("model.hkx.gz"),
    })
}

on_both_engines!(weights_add_up_by_property_and_player_and_are_filled_in_for_stored_models);
fn weights_add_up_by_property_and_player_and_are_filled_in_for_stored_models(site: Site) {
    const WALL: i64 = ID + 2;
    furnish(&site);
    site.db.add_character(OTHER_OWNER, "Pirate");
    site.db.add_model(WALL, &model(20, RED));
    site.db.add_property(
        PROPERTY + 1,
        "Twice",
        &[0.0, 9.0].map(|x| Placed::model(RED_MODEL, x)),
    );
    site.db.add_property(
        PROPERTY + 2,
        "Lamps",
        &[0.0, 2.0, 4.0].map(|x| Placed::prebuilt(LAMP, x)),
    );
    site.db
        .update_property(PROPERTY + 2, &format!("owner_id = {OTHER_OWNER}"));
    let is_counted = |heaviest: &Value| {
        each(&heaviest["players"], "models") == [3, 4]
            && heaviest["unweighed"] == 0
            && each(&heaviest["models"], "id").len() == 3
    };
    let server = site.start_with("make_physics=1");
    let by_bricks = server.wait_for_api("weights?by=bricks", is_counted);

    let red = weight_on_disk(&site, &server, RED_MODEL);
    let models = &by_bricks["models"];
    assert_eq!(
        each(models, "id"),
        [WALL, BLUE_MODEL, RED_MODEL].map(|id| id.to_string())
    );
    assert_eq!(models[2]["weight"], red);
    assert!(models[0]["propertyId"].is_null() && models[2]["propertyId"].is_string());
    assert_eq!(
        each(&by_bricks["properties"], "name"),
        ["Lamps", "Home", "Twice"]
    );
    // Each copy is drawn, but it is downloaded once, and the game comes with its lamps.
    let twice = &by_bricks["properties"][2]["weight"];
    assert_eq!(twice["triangles"], 2 * red["triangles"].as_u64().unwrap());
    assert_eq!(twice["downloadBytes"], red["downloadBytes"]);
    assert_eq!(by_bricks["properties"][0]["weight"]["downloadBytes"], 0);
    assert_eq!(by_bricks["players"][1]["id"], CHARACTER.to_string());
    assert_eq!(by_bricks["players"][1]["weight"]["bricks"], 3 + 8);
    let by_download = server.api("weights?by=downloadBytes&limit=1");
    assert_eq!(each(&by_download["players"], "name"), [OWNER_NAME]);
    server.stop(&[]);

    // As the release before leaves it.
    site.db.execute("DROP TABLE ugc_server_weights");
    site.db.execute("DROP TABLE ugc_server_properties");
    let server = site.start();
    assert_eq!(
        server.wait_for_api("weights?by=bricks", is_counted),
        by_bricks
    );
    assert_eq!(server.figure("/made"), 0);
    server.stop(&[]);

    site.db.delete_model(WALL);
    let server = site.start();
    let of_the_wall = format!("ugc_server_weights WHERE item_id = {WALL}");
    wait_until("its weight to go", || site.db.count(&of_the_wall) == 0);
    server.stop(&[]);
}

#[test]
fn a_model_says_where_it_stands_or_that_it_is_not_placed() {
    let site = Site::sqlite();
    furnish(&site);
    site.db.place(0, Placed::model(RED_MODEL, 3.0));
    let server = site.start();
    server.wait_for_database();
    let places = server.api(&format!("items/model/{RED_MODEL}/placements"));
    assert_eq!(places[0]["property"]["name"], "Home");
    assert_eq!(places[0]["position"], json!([0.0, 432.96, 0.0]));
    assert_eq!(places[1]["property"], Value::Null);
    assert_eq!(
        server.api(&format!("items/model/{BLUE_MODEL}/placements")),
        json!([])
    );
    server.stop(&[]);
}
