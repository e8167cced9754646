//! The command line.

mod convert;
mod demo;
pub mod doctor;
mod make;
mod remake;
mod supervisor;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Args, CommandFactory, Parser, Subcommand};

use crate::platform::logging::one_line;
use crate::settings::{Concern, Override, Settings, Sources};

/// Makes and serves the meshes, icons and physics files of players' models for a Darkflame Universe server.
///
/// Without a command it serves, with the settings in ugcconfig.ini and sharedconfig.ini beside the executable.
#[derive(Parser)]
#[command(
    name = "UgcServer",
    version,
    after_help = "As in DLU's own UGC server, --make-model and --make-modular work in place of the commands."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Serve, as without a command
    Serve,
    /// Run the real server on generated bricks and models; needs no game, client or database
    Demo(demo::Arguments),
    /// Check the settings, the client, the database, the output folder and the ports; changes nothing
    Doctor(doctor::Arguments),
    /// Make one model's files as the server stores them; needs no database
    MakeModel(make::ModelArguments),
    /// Make one car's or rocket's icon as the server stores it; needs no game database
    MakeModular(make::ModularArguments),
    /// Turn many model files into NIF, GLB and icons, on all cores
    Convert(convert::Arguments),
    /// Put rows back in the queue, for the server to make again
    Remake(remake::Arguments),
    /// Print a completion script for a shell
    Completions { shell: clap_complete::Shell },
}

/// Settings given on the command line, which beat the ini files and the environment.
#[derive(Args, Clone)]
struct Overrides {
    /// The game client's folder, in place of client_location
    #[arg(long, value_name = "FOLDER")]
    client: Option<PathBuf>,
    /// Change a setting, such as lods=0; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_assignment)]
    set: Vec<Override>,
}

fn parse_assignment(text: &str) -> Result<Override, &'static str> {
    text.split_once('=')
        .map(|(key, value)| Override::new(&key.trim().to_lowercase(), value.trim()))
        .ok_or("expected KEY=VALUE")
}

impl Overrides {
    /// A mistake in what was just typed is an error; one in a file is a warning, as for the server.
    fn apply(&self, mut sources: Sources) -> Result<Settings, String> {
        let client = self
            .client
            .as_ref()
            .map(|folder| {
                std::path::absolute(folder)
                    .map_err(|error| format!("--client {}: {error}", folder.display()))
            })
            .transpose()?;
        sources.overrides.extend(
            client
                .map(|folder| Override::new("client_location", &folder.to_string_lossy()))
                .into_iter()
                .chain(self.set.clone()),
        );
        let settings = Settings::from_sources(sources);
        for remark in &settings.remarks {
            match remark.concern {
                Concern::Notice => eprintln!("notice: {remark}"),
                _ if self.set.iter().any(|given| given.key == remark.key) => {
                    return Err(remark.complaint());
                }
                _ => eprintln!("warning: {remark}"),
            }
        }
        Ok(settings)
    }

    fn load(&self) -> Result<Settings, String> {
        let sources = Sources::executable_folder().and_then(Sources::read);
        self.apply(sources.map_err(|error| error.to_string())?)
    }
}

/// Prints a line. A reader that has gone, such as `head`, is no reason to stop working.
fn say(line: impl std::fmt::Display) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn runtime() -> Result<tokio::runtime::Runtime, String> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| error.to_string())
}

pub fn run() -> ExitCode {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    if let Some(word) = words.get_mut(1)
        && let Some(flag @ ("--make-model" | "--make-modular")) = word.to_str()
    {
        *word = flag[2..].into();
    }
    let cli = match Cli::try_parse_from(words) {
        Ok(cli) => cli,
        Err(error) => {
            let _ = error.print();
            return ExitCode::from(u8::from(error.use_stderr()));
        }
    };
    let result = match cli.command {
        None | Some(Command::Serve) => Settings::load()
            .map_err(|error| error.to_string())
            .and_then(|settings| crate::app::run(settings, drop)),
        Some(Command::Demo(arguments)) => demo::run(arguments),
        Some(Command::Doctor(arguments)) => doctor::run(&arguments),
        Some(Command::MakeModel(arguments)) => make::model(&arguments),
        Some(Command::MakeModular(arguments)) => make::modular(&arguments),
        Some(Command::Convert(arguments)) => convert::run(&arguments),
        Some(Command::Remake(arguments)) => remake::run(&arguments),
        Some(Command::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "UgcServer", &mut script);
            say(String::from_utf8_lossy(&script));
            Ok(())
        }
    };
    result.map_or_else(
        |reason| {
            eprintln!("error: {}", one_line(&reason));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}
