//! What some tests need from the machine, and saying so when it is not there.
//!
//! A test that lacks something skips. `UGC_TEST_NO_SKIP=1` makes it fail instead, and
//! `UGC_TEST_NO_SKIP=except-data` does so for all but the tests on real data, which not everyone
//! can have.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::thread;

use proptest::test_runner::{Config, RngSeed};

const NO_SKIP: &str = "UGC_TEST_NO_SKIP";
const EXCEPT_DATA: &str = "except-data";
const DATA_FOLDER: &str = "UGC_TEST_DATA";

/// Passes `found` on. Without it the test is to be skipped, which panics if no test may skip.
pub fn or_skip<T>(found: Option<T>, need: &str) -> Option<T> {
    if found.is_none() {
        assert!(env::var_os(NO_SKIP).is_none(), "{}", skip_message(need));
        announce_skip(need);
    }
    found
}

/// The folder of real bricks, models and game files, which are other people's and not in the
/// repository.
pub fn real_data() -> Option<PathBuf> {
    let folder = env::var_os(DATA_FOLDER).map(PathBuf::from);
    let data_is_optional = env::var_os(NO_SKIP).is_some_and(|value| value == EXCEPT_DATA);
    if folder.is_none() && data_is_optional {
        announce_skip(DATA_FOLDER);
        return None;
    }
    or_skip(folder, DATA_FOLDER)
}

/// Property tests give the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

/// Writes past the test harness, which hides the output of tests that pass. It is one write, so
/// that the output of other tests cannot split the line.
fn announce_skip(need: &str) {
    let line = format!("{}\n", skip_message(need));
    io::stderr().write_all(line.as_bytes()).unwrap();
}

/// `.ci/run` finds the skipped tests by this wording.
fn skip_message(need: &str) -> String {
    let thread = thread::current();
    let test_name = thread.name().unwrap_or("a test");
    format!("SKIPPED {test_name}: it needs {need}")
}
