//! What the doctor says of a site.

use super::{Site, assert_contains};

/// What `doctor --json` said.
pub struct Diagnosis {
    code: i32,
    /// A line for each, with its level, key and message.
    pub findings: String,
    pub boot_cfg: String,
}

impl Diagnosis {
    pub fn of(site: &Site, command_line: &str) -> Self {
        let doctor = site.run_line(command_line);
        let report = doctor.json();
        let mut findings = String::new();
        for finding in report["findings"].as_array().unwrap() {
            let words = ["level", "key", "message"].map(|field| finding[field].as_str().unwrap());
            findings += &format!("{}\n", words.join(" "));
        }
        let mut boot_cfg = String::new();
        for line in report["bootCfg"].as_array().unwrap() {
            boot_cfg += &format!("{}\r\n", line.as_str().unwrap());
        }
        Self {
            code: doctor.code,
            findings,
            boot_cfg,
        }
    }

    #[track_caller]
    pub fn assert_is(&self, code: i32, finding: &str) {
        assert_eq!(self.code, code, "{}", self.findings);
        assert_contains(&self.findings, finding);
    }
}
