//! The command line.

use std::ffi::OsString;
use std::path::PathBuf;

pub const USAGE: &str = "\
Usage: cargo bench -p ugc-core --bench quality -- [MODELS CLIENT] [--pictures FOLDER]

  MODELS             a folder of .lxfml, .lxf or .sd0 files, or one such file
  CLIENT             the game client's folder, which has their bricks
  --pictures FOLDER  also write each model's near and far level there, side by side

Without MODELS and CLIENT it measures the demo's models.";

/// It is shown with the usage below it.
#[derive(Debug, PartialEq, thiserror::Error)]
#[error("{0}\n\n{USAGE}")]
pub struct UsageError(String);

#[derive(Debug, Default, PartialEq)]
pub struct Arguments {
    /// `None` for the demo's.
    pub real: Option<RealInputs>,
    pub pictures: Option<PathBuf>,
    pub wants_help: bool,
}

#[derive(Debug, PartialEq)]
pub struct RealInputs {
    pub models: PathBuf,
    pub client: PathBuf,
}

impl Arguments {
    /// `words` are without the program's name.
    pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Self, UsageError> {
        let mut arguments = Self::default();
        let mut paths = Vec::new();
        while let Some(word) = words.next() {
            match word.to_str() {
                // Cargo adds this one, after all others.
                Some("--bench") => {}
                Some("--help" | "-h") => arguments.wants_help = true,
                Some("--pictures") => match words.next() {
                    Some(folder) if !is_option(&folder) => arguments.pictures = Some(folder.into()),
                    _ => return Err(UsageError("--pictures needs a folder after it".into())),
                },
                _ if is_option(&word) => {
                    return Err(UsageError(format!("there is no option {}", word.display())));
                }
                _ => paths.push(PathBuf::from(word)),
            }
        }
        arguments.real = real_inputs(&paths)?;
        Ok(arguments)
    }
}

fn real_inputs(paths: &[PathBuf]) -> Result<Option<RealInputs>, UsageError> {
    let problem = match paths {
        [] => return Ok(None),
        [models, client] => {
            return Ok(Some(RealInputs {
                models: models.clone(),
                client: client.clone(),
            }));
        }
        [models] => format!("give the client's folder after {}", models.display()),
        _ => format!(
            "{} paths are too many; give the models' folder and the client's",
            paths.len()
        ),
    };
    Err(UsageError(problem))
}

fn is_option(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}
