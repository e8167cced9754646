//! What some tests need from the machine, and saying so when it is not there.

use std::io::Write;
use std::path::PathBuf;

/// Passes `found` on. Without it the test is to be skipped, which is an error when `UGC_TEST_NO_SKIP` is set.
pub fn or_skip<T>(found: Option<T>, need: &str) -> Option<T> {
    if found.is_none() {
        let message = format!(
            "SKIPPED {}: it needs {need}",
            std::thread::current().name().unwrap_or("a test")
        );
        assert!(std::env::var_os("UGC_TEST_NO_SKIP").is_none(), "{message}");
        // Written past the harness, which hides the output of tests that pass.
        std::io::stderr()
            .write_all(format!("{message}\n").as_bytes())
            .unwrap();
    }
    found
}

/// The folder of real bricks, models and game files, which are other people's and not in the repository.
pub fn real_data() -> Option<PathBuf> {
    or_skip(
        std::env::var_os("UGC_TEST_DATA").map(PathBuf::from),
        "UGC_TEST_DATA",
    )
}

/// Property tests give the same cases on every run.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config {
        cases,
        rng_seed,
        failure_persistence: None,
        ..Default::default()
    }
}
