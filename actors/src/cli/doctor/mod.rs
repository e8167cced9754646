//! `doctor`: finds set-up mistakes, and names the key and the remedy for each. It changes no file
//! and no row.

pub mod boot_cfg;
mod client;
mod database;
mod findings;
mod machines;
mod output_folder;
mod ports;
mod settings;
mod verify;
mod zones;

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use self::findings::{Finding, Findings, Level};
use super::{CommandError, runtime, say, say_json};
use crate::settings::Settings;

#[derive(Args)]
pub struct Arguments {
    /// Also check a player's boot.cfg, and say what that player will see
    #[arg(long, value_name = "FILE")]
    boot_cfg: Option<PathBuf>,
    /// Write a corrected copy of that file beside it, such as boot.fixed.cfg
    #[arg(long, requires = "boot_cfg")]
    fix: bool,
    /// Also read every stored file, and list the items that are damaged
    #[arg(long)]
    verify: bool,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let report = examine(arguments)?;
    if arguments.json {
        say_json(&report);
    } else {
        report.print();
    }
    if !report.ok {
        return Err(CommandError::SetUpHasErrors);
    }
    Ok(())
}

fn examine(arguments: &Arguments) -> Result<Report, CommandError> {
    let mut findings = Findings::default();
    let settings = match Settings::load() {
        Ok(settings) => settings,
        Err(error) => {
            findings.error(error.setting(), &error);
            return Ok(Report::new(findings, Vec::new()));
        }
    };
    // The client database is read by blocking code, which cannot run within the runtime.
    client::check(&settings, &mut findings);
    zones::check(&settings, &mut findings);
    let serves = settings.machines.role.serves();
    let server = runtime()?.block_on(check_server(settings, arguments, &mut findings));
    if let Some(path) = &arguments.boot_cfg {
        boot_cfg::check_file(path, arguments.fix, &server, &mut findings);
    }
    // Players' clients never talk to a baker.
    let lines = if serves { server.lines() } else { Vec::new() };
    Ok(Report::new(findings, lines))
}

/// Returns the server as players' clients must address it. Both the database and the ports need
/// the runtime.
async fn check_server(
    settings: Settings,
    arguments: &Arguments,
    findings: &mut Findings,
) -> boot_cfg::Server {
    let installation = database::check(settings, findings).await;
    let settings = &installation.settings;
    settings::check(settings, findings);
    output_folder::check(settings, findings);
    if arguments.verify {
        verify::check(settings, findings);
    }
    ports::check(settings, findings);
    boot_cfg::Server::of(settings, installation.worlds_answer)
}

/// What `--json` prints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    /// Whether there are no errors.
    ok: bool,
    errors: usize,
    warnings: usize,
    findings: Vec<Finding>,
    /// The lines that players need in their `boot.cfg`; none on a baker, or without settings.
    boot_cfg: Vec<String>,
}

impl Report {
    fn new(findings: Findings, boot_cfg: Vec<String>) -> Self {
        let errors = findings.count(Level::Error);
        Self {
            ok: errors == 0,
            errors,
            warnings: findings.count(Level::Warning),
            findings: findings.into_list(),
            boot_cfg,
        }
    }

    fn print(&self) {
        for finding in &self.findings {
            say(finding);
        }
        if !self.boot_cfg.is_empty() {
            say("\nFor players' boot.cfg; every line there must end in a comma:\n");
            say(self.boot_cfg.join("\n"));
        }
        say(format!(
            "\nErrors: {}. Warnings: {}.",
            self.errors, self.warnings
        ));
    }
}
