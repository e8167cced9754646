//! `doctor`: finds set-up mistakes, and names the key and the remedy for each. It changes nothing.

pub mod boot_cfg;
mod checks;

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;
use serde_json::json;

use super::{runtime, say};
use crate::platform::logging::one_line;
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    /// Also check a player's boot.cfg, and say what that player will see
    #[arg(long, value_name = "FILE")]
    boot_cfg: Option<PathBuf>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Limits a feature.
    Warning,
    Error,
}

#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub level: Level,
    /// The setting to look at.
    pub key: String,
    pub message: String,
}

#[derive(Default)]
pub struct Findings(pub Vec<Finding>);

impl Findings {
    fn add(&mut self, level: Level, key: &str, message: impl ToString) {
        self.0.push(Finding {
            level,
            key: key.into(),
            message: message.to_string(),
        });
    }

    fn count(&self, level: Level) -> usize {
        self.0
            .iter()
            .filter(|finding| finding.level == level)
            .count()
    }
}

pub fn run(arguments: &Arguments) -> Result<(), String> {
    let mut findings = Findings::default();
    let mut lines = Vec::new();
    match Settings::load() {
        Err(reason) => findings.add(Level::Error, "settings", reason),
        Ok(settings) => {
            // The client database is read by blocking code, which cannot run within the runtime.
            checks::client(&settings, &mut findings);
            let (settings, worlds_answer) =
                runtime()?.block_on(checks::server(settings, &mut findings));
            let server = boot_cfg::Server::of(&settings, worlds_answer);
            lines = server.lines();
            if let Some(path) = &arguments.boot_cfg {
                match std::fs::read(path) {
                    Ok(bytes) => boot_cfg::check(&bytes, &server, &mut findings),
                    Err(error) => findings.add(
                        Level::Error,
                        "--boot-cfg",
                        format!(
                            "cannot read {}: {error}; it lies beside legouniverse.exe",
                            path.display()
                        ),
                    ),
                }
            }
        }
    }

    let (errors, warnings) = (findings.count(Level::Error), findings.count(Level::Warning));
    if arguments.json {
        say(
            json!({ "ok": errors == 0, "errors": errors, "warnings": warnings, "findings": findings.0, "bootCfg": lines }),
        );
    } else {
        for Finding {
            level,
            key,
            message,
        } in &findings.0
        {
            let prefix = if message.starts_with(key.as_str()) {
                String::new()
            } else {
                format!("{key}: ")
            };
            say(format_args!(
                "{:<8}{}",
                ["ok", "warning", "ERROR"][*level as usize],
                one_line(&(prefix + message))
            ));
        }
        if !lines.is_empty() {
            say(format_args!(
                "\nFor players' boot.cfg; every line there must end in a comma:\n\n{}",
                lines.join("\n")
            ));
        }
        say(format_args!("\nErrors: {errors}. Warnings: {warnings}."));
    }
    if errors == 0 {
        Ok(())
    } else {
        Err("the set-up has errors".into())
    }
}
