//! What the queries make of odd tables, on a real SQLite file. The integration tests have the rest.

use sea_orm::ConnectionTrait;
use tempfile::TempDir;

use super::*;
use crate::item::State;
use crate::settings::Engine;

/// A stock database with our additions, and the folder that holds it.
async fn upgraded_database() -> (Db, TempDir) {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("dlu.sqlite");
    let created = open_sqlite(&path, 1, |options| options.create_if_missing(true));
    let created = created.await.unwrap();
    ugc_migrations::stock::create_tables(&created)
        .await
        .unwrap();

    let mut settings = Settings::default();
    settings.shared.database_type = Engine::Sqlite;
    settings.shared.sqlite_database_path = path.display().to_string();
    let db = Db::open(&settings).await.unwrap();
    db.upgrade().await.unwrap();
    (db, folder)
}

async fn execute(db: &Db, sql: &str) {
    db.writer.execute_unprepared(sql).await.unwrap();
}

async fn add_model(db: &Db, id: &str) {
    let columns = "id, account_id, character_id, lxfml";
    let insert = format!("INSERT INTO ugc ({columns}) VALUES ({id}, 1, 1, x'')");
    execute(db, &insert).await;
}

#[tokio::test]
async fn a_value_that_does_not_decode_is_an_error_and_not_zero() {
    let (db, _folder) = upgraded_database().await;
    add_model(&db, "5").await;
    execute(&db, "ALTER TABLE ugc ADD COLUMN process_options").await;
    execute(&db, "UPDATE ugc SET process_options = 0.5").await;
    db.follow_schema().await.unwrap();
    let request = ClaimRequest {
        wanted: Lease {
            item: Kind::Model.item(5),
            owner: 1,
            ran_alone: false,
        },
        existing: None,
        holder: Holder::Nobody,
        gate: Gate::Open,
        max_attempts: 3,
    };
    assert!(db.claim(&request).await.is_err());
}

#[tokio::test]
async fn a_row_whose_id_is_no_number_is_not_taken_for_row_zero_and_hides_no_other() {
    let (db, _folder) = upgraded_database().await;
    add_model(&db, "5").await;
    add_model(&db, "'five'").await;

    let due = db.due_rows(Kind::Model, Gate::Waited, 10).await.unwrap();
    let due_ids: Vec<i64> = due.iter().map(|row| row.item.id).collect();
    assert_eq!(due_ids, [5]);
    let listed = db.list(&RowFilter::default(), 10).await.unwrap();
    let listed_ids: Vec<i64> = listed.iter().map(|row| row.item.id).collect();
    assert_eq!(listed_ids, [5]);
}

#[tokio::test]
async fn a_column_that_has_gone_is_an_error_and_not_a_string() {
    let (db, _folder) = upgraded_database().await;
    add_model(&db, "5").await;
    execute(&db, "ALTER TABLE ugc RENAME process_attempts TO tries").await;
    assert!(db.due_rows(Kind::Model, Gate::Waited, 10).await.is_err());
    assert!(db.reset(Kind::Model, &[5], None).await.is_err());
}

#[tokio::test]
async fn a_state_that_no_dlu_writes_counts_as_failed() {
    let (db, _folder) = upgraded_database().await;
    add_model(&db, "5").await;
    execute(&db, "UPDATE ugc SET is_optimized = 9").await;
    let states = db.states(Kind::Model, &[5]).await.unwrap();
    assert_eq!(states[0].state, State::Failed);
    assert_eq!(db.counts().await.unwrap().model.failed, 1);
}
