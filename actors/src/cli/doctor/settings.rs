//! Which ini files were read, and what there is to say about their keys and values.

use super::{Findings, Level};
use crate::settings::{Concern, OWN_FILE, Remark, SHARED_FILE, Settings};

pub fn check(settings: &Settings, findings: &mut Findings) {
    findings.ok(Remark::NO_SINGLE_KEY, describe_files(settings));
    for remark in &settings.remarks {
        let level = match remark.concern {
            Concern::Value(_) => Level::Error,
            Concern::Doubt => Level::Warning,
            Concern::Notice => Level::Ok,
        };
        findings.add(level, &remark.key, remark);
    }
}

fn describe_files(settings: &Settings) -> String {
    let folder = settings.sources.config_folder();
    let mut present = vec![OWN_FILE, SHARED_FILE];
    present.retain(|name| folder.join(name).exists());
    let files = if present.is_empty() {
        "no ini file".to_owned()
    } else {
        present.join(" and ")
    };
    let given = settings.given().count();
    format!("{given} are set; read {files} in {}", folder.display())
}
