//! Setting keys, as the console lists them.

use crate::harness::{Site, http};

#[test]
fn keys_defaults_and_reloading() {
    let site = Site::sqlite();
    let server = site.start();
    let answer = http::get(server.console(), "/api/settings").json();
    let mut lines = Vec::new();
    for setting in answer["settings"].as_array().unwrap() {
        let key = setting["key"].as_str().unwrap();
        let change = if setting["live"].as_bool().unwrap() {
            "follows a reload"
        } else {
            "needs a restart"
        };
        lines.push(format!("{key} = {} ({change})", setting["default"]));
    }
    lines.sort();
    insta::assert_snapshot!(lines.join("\n"));
    server.stop(&[]);
}
