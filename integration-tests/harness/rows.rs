//! The game's rows, from the side of DLU and its dashboard.

use std::ops::Range;

use super::database::Database;
use super::{RED, model, wait_until};

/// The owner of every model and build for which no other is named.
pub const CHARACTER: i64 = 7;

/// Where a model or a build stands in the queue.
#[derive(Debug, PartialEq)]
pub struct Row {
    pub state: State,
    pub attempts: u32,
    pub error: String,
}

/// The column `is_optimized`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum State {
    Pending,
    Done,
    Failed,
    Empty,
}

impl Row {
    pub const UNTRIED: Self = Self::without_error(State::Pending, 0);
    /// Its first job has started.
    pub const CLAIMED: Self = Self::without_error(State::Pending, 1);
    pub const MADE: Self = Self::without_error(State::Done, 1);
    pub const MADE_AT_SECOND_ATTEMPT: Self = Self::without_error(State::Done, 2);

    pub const fn without_error(state: State, attempts: u32) -> Self {
        Self {
            state,
            attempts,
            error: String::new(),
        }
    }

    pub fn failed(attempts: u32, error: &str) -> Self {
        Self {
            state: State::Failed,
            attempts,
            error: error.to_owned(),
        }
    }

    #[track_caller]
    pub fn assert_failed(&self, attempts: u32, start_of_error: &str) {
        assert_eq!(self.state, State::Failed, "{self:?}");
        assert_eq!(self.attempts, attempts, "{self:?}");
        assert!(self.error.starts_with(start_of_error), "{self:?}");
    }

    fn from_columns(columns: &[String]) -> Self {
        let [state, attempts, error] = columns else {
            panic!("{columns:?} are not a row's three columns");
        };
        let state = match state.as_str() {
            "0" => State::Pending,
            "1" => State::Done,
            "2" => State::Failed,
            "3" => State::Empty,
            other => panic!("{other} is no state"),
        };
        Self {
            state,
            attempts: attempts.parse().unwrap(),
            error: error.clone(),
        }
    }
}

/// Writing.
impl Database {
    pub fn add_model(&self, id: i64, lxfml: &[u8]) {
        self.add_model_of(CHARACTER, id, lxfml);
    }

    pub fn add_model_of(&self, owner: i64, id: i64, lxfml: &[u8]) {
        self.execute_with(
            "INSERT INTO ugc (id, account_id, character_id, lxfml) VALUES (?, 1, ?, ?)",
            [id.into(), owner.into(), lxfml.to_vec().into()],
        );
    }

    pub fn add_models(&self, ids: Range<i64>, lxfml: &[u8]) {
        for id in ids {
            self.add_model(id, lxfml);
        }
    }

    /// Adds a model of one brick, for tests in which its looks do not matter.
    pub fn add_brick(&self, id: i64) {
        self.add_model(id, &model(1, RED));
    }

    pub fn add_build(&self, id: i64, modules: &str) {
        self.execute_with(
            "INSERT INTO ugc_modular_build (ugc_id, character_id, ldf_config) VALUES (?, ?, ?)",
            [id.into(), CHARACTER.into(), modules.into()],
        );
    }

    /// Names the character who owns every model and build.
    pub fn name_owner(&self, name: &str) {
        self.add_character(CHARACTER, name);
    }

    pub fn add_character(&self, id: i64, name: &str) {
        self.execute_with(
            "INSERT INTO charinfo (id, account_id, name) VALUES (?, 1, ?)",
            [id.into(), name.into()],
        );
    }

    /// Changes a model's LXFML and nothing else, as a migration of a stock DLU does.
    pub fn rewrite(&self, id: i64, lxfml: &[u8]) {
        self.execute_with(
            "UPDATE ugc SET lxfml = ? WHERE id = ?",
            [lxfml.to_vec().into(), id.into()],
        );
    }

    /// As the dashboard's "make again" does.
    pub fn reset(&self, id: i64) {
        let assignments = "is_optimized = 0, process_attempts = 0, process_error = ''";
        self.update_model(id, assignments);
    }

    pub fn update_model(&self, id: i64, assignments: &str) {
        self.execute(&format!("UPDATE ugc SET {assignments} WHERE id = {id}"));
    }

    pub fn delete_model(&self, id: i64) {
        self.execute(&format!("DELETE FROM ugc WHERE id = {id}"));
    }

    pub fn set_master(&self, port: u16, password: &str) {
        self.execute_with(
            "REPLACE INTO servers (id, name, ip, port, master_password) \
             VALUES (1, 'master', 'localhost', ?, ?)",
            [i32::from(port).into(), password.into()],
        );
    }

    /// As the dashboard's icon editor does.
    pub fn add_icon_preset(&self, target: &str, params: &str) {
        self.execute_with(
            "INSERT INTO ugc_icon_settings (target, params) VALUES (?, ?)",
            [target.into(), params.into()],
        );
    }
}

/// Reading and waiting.
impl Database {
    /// Of a model or a build.
    #[track_caller]
    pub fn row(&self, id: i64) -> Row {
        self.try_row(id).expect("there is no such row")
    }

    /// `None` also until the server has added its columns.
    pub fn try_row(&self, id: i64) -> Option<Row> {
        for from in [
            format!("ugc WHERE id = {id}"),
            format!("ugc_modular_build WHERE ugc_id = {id}"),
        ] {
            let columns = ["is_optimized", "process_attempts", "process_error"];
            if let Some(found) = self.try_select(&columns, &from).ok()?.first() {
                return Some(Row::from_columns(found));
            }
        }
        None
    }

    #[track_caller]
    pub fn wait_for_row(&self, id: i64, expected: Row) {
        wait_until(&format!("row {id} to be {expected:?}"), || {
            self.try_row(id).as_ref() == Some(&expected)
        });
    }

    pub fn lxfml(&self, id: i64) -> Vec<u8> {
        let sql = format!("SELECT lxfml FROM ugc WHERE id = {id}");
        let rows = self.query(&sql).unwrap();
        rows[0].try_get_by_index(0).unwrap()
    }

    /// Waits until no row is pending and no lease is held.
    #[track_caller]
    pub fn settle(&self) {
        wait_until("the queue to empty", || {
            self.has_none("ugc WHERE is_optimized = 0")
                && self.has_none("ugc_modular_build WHERE is_optimized = 0")
                && self.has_none("ugc_server_leases")
        });
    }

    /// `false` also until the server has added the table or the column.
    fn has_none(&self, from: &str) -> bool {
        let rows = self.try_select(&["1"], from);
        rows.is_ok_and(|rows| rows.is_empty())
    }
}
