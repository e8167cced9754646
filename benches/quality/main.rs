//! Measures what a player sees of the finished meshes, and what they cost, beside the plain method.
//! `docs/benchmark.md` says how to run it and what the figures mean.

mod arguments;
mod as_built;
mod depth_view;
mod far_level;
mod inputs;
mod judge;
mod light;
mod made;
mod picture;
mod plain;
mod report;
mod run;
mod sight;
mod surface;
mod tracer;

use std::process::ExitCode;
use std::{env, io};

fn main() -> ExitCode {
    match run::run(env::args_os().skip(1), &mut io::stdout()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
