//! What `convert` says of each model and of the whole run.

use std::time::Instant;

use serde::Serialize;
use serde_json::Value;
use ugc_core::stats::Stats;

use super::converter::Converted;
use super::folders::Task;
use crate::cli::error::ModelError;
use crate::cli::make::summary;
use crate::cli::{CommandError, say};
use crate::platform::logging::one_line;

/// What `--json` prints.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    converted: usize,
    /// Those that were skipped.
    up_to_date: usize,
    failed: usize,
    seconds: f64,
    /// In the order in which the files were found.
    models: Vec<ModelReport>,
}

impl Report {
    pub fn new(models: Vec<ModelReport>, start: Instant) -> Self {
        let failed = models.iter().filter(|model| !model.ok).count();
        let up_to_date = models.iter().filter(|model| model.up_to_date).count();
        Self {
            converted: models.len() - failed - up_to_date,
            up_to_date,
            failed,
            seconds: start.elapsed().as_secs_f64(),
            models,
        }
    }

    pub fn print_totals(&self) {
        let mut line = format!(
            "Converted {} of {} models in {:.1} s",
            self.converted,
            self.models.len(),
            self.seconds
        );
        if self.up_to_date > 0 {
            line += &format!("; up to date: {}", self.up_to_date);
        }
        say(line);
    }

    pub fn into_result(self) -> Result<(), CommandError> {
        if self.failed > 0 {
            return Err(CommandError::ModelsFailed {
                failed: self.failed,
                total: self.models.len(),
            });
        }
        Ok(())
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ModelReport {
    input: String,
    ok: bool,
    up_to_date: bool,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Made { output: String, stats: Box<Stats> },
    UpToDate { output: String, stats: Value },
    Failed { error: String },
}

impl ModelReport {
    pub fn new(task: &Task, result: Result<Converted, ModelError>) -> Self {
        let output = task.folder.display().to_string();
        let outcome = match result {
            Ok(Converted::Now(stats)) => Outcome::Made { output, stats },
            Ok(Converted::Earlier(stats)) => Outcome::UpToDate { output, stats },
            Err(error) => Outcome::Failed {
                error: error.to_string(),
            },
        };
        Self {
            input: task.file.display().to_string(),
            ok: !matches!(outcome, Outcome::Failed { .. }),
            up_to_date: matches!(outcome, Outcome::UpToDate { .. }),
            outcome,
        }
    }

    pub fn print(&self) {
        let input = &self.input;
        match &self.outcome {
            Outcome::Made { output, stats } => {
                let line = format!("{input}: made {output}: {}", summary(stats));
                say(one_line(&line));
            }
            Outcome::UpToDate { output, .. } => {
                say(one_line(&format!("{input}: {output} is up to date")));
            }
            Outcome::Failed { error } => {
                let line = format!("failed: {input}: {error}");
                eprintln!("{}", one_line(&line));
            }
        }
    }
}
