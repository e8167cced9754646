//! Faults for the integration tests. In a normal build no fault is ever active.

/// Whether the file named by `UGC_TEST_FAULTS` now holds the line `<point> <subject>`.
#[cfg(feature = "fault-injection")]
pub fn is_active(point: &str, subject: impl std::fmt::Display) -> bool {
    let listed =
        std::env::var_os("UGC_TEST_FAULTS").and_then(|path| std::fs::read_to_string(path).ok());
    listed.is_some_and(|lines| {
        lines
            .lines()
            .any(|line| line == format!("{point} {subject}"))
    })
}

#[cfg(not(feature = "fault-injection"))]
pub fn is_active(_point: &str, _subject: impl std::fmt::Display) -> bool {
    false
}
