//! The statements by which the manual removes this server from a database.

use crate::harness::{ID, Row, Site};

const MANUAL: &str = include_str!("../docs/upgrading.md");

/// Of the tables and indexes.
fn our_names(site: &Site, is_sqlite: bool) -> Vec<String> {
    let from = if is_sqlite {
        "sqlite_master"
    } else {
        "(SELECT table_name AS name FROM information_schema.tables
          UNION SELECT index_name FROM information_schema.statistics) AS names"
    };
    site.db
        .select("name", &format!("{from} WHERE name LIKE 'ugc_server%'"))
}

on_both_engines!(the_manuals_statements_remove_all_that_is_ours_and_a_server_can_come_back);
fn the_manuals_statements_remove_all_that_is_ours_and_a_server_can_come_back(site: Site) {
    let is_sqlite = site.db.settings.contains("sqlite");
    site.db.add_brick(ID);
    site.make_all(&[]);
    assert_eq!(our_names(&site, is_sqlite).len(), 11);

    let (_, from_statements) = MANUAL.split_once("```sql\n").unwrap();
    let (statements, _) = from_statements.split_once("```").unwrap();
    for statement in statements.lines() {
        match statement.split_once(" ON ") {
            Some((without_table, _)) if is_sqlite => site.db.execute(without_table),
            _ => site.db.execute(statement),
        }
    }
    assert_eq!(our_names(&site, is_sqlite), [""; 0]);
    assert_eq!(site.db.row(ID), Row::UNTRIED);

    std::fs::remove_dir_all(site.path("ugc")).unwrap();
    site.make_all(&[]);
    assert_eq!(site.db.row(ID), Row::MADE);
}
