//! One run of the benchmark, from its arguments to its report.

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::path::Path;

use ugc_core::formats::lxfml;

use crate::arguments::{Arguments, USAGE};
use crate::as_built::AsBuilt;
use crate::inputs::{Inputs, Source};
use crate::judge::Judge;
use crate::report::{Comparison, Report};
use crate::{made, picture, plain};

/// Of each kind. One line in a hole is then two per million.
const SIGHT_LINES: usize = 500_000;

/// A model that cannot be measured is left out of the report, and named in the error.
pub fn run(
    words: impl Iterator<Item = OsString>,
    out: &mut dyn Write,
) -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse(words)?;
    if arguments.wants_help {
        return Ok(writeln!(out, "{USAGE}")?);
    }
    let inputs = match &arguments.real {
        Some(paths) => Inputs::real(paths)?,
        None => Inputs::demo()?,
    };
    let pictures = arguments.pictures.as_deref();
    if let Some(folder) = pictures {
        fs::create_dir_all(folder).map_err(|error| unwritable(folder, &error))?;
    }

    let name_lengths = inputs.models.iter().map(|model| model.name.chars().count());
    let mut report = Report::start(out, name_lengths.max().unwrap_or(0))?;
    let mut failures = Vec::new();
    for source in &inputs.models {
        match measure(&inputs, source, pictures) {
            Ok(comparison) => report.add(&source.name, comparison)?,
            Err(error) => failures.push(format!("{} is left out: {error}", source.name)),
        }
    }
    report.finish()?;
    if !failures.is_empty() {
        return Err(failures.join("\n").into());
    }
    Ok(())
}

fn measure(
    inputs: &Inputs,
    source: &Source,
    pictures: Option<&Path>,
) -> Result<Comparison, Box<dyn Error>> {
    let settings = made::settings();
    let library = inputs.new_library()?;
    let model = lxfml::read(&source.bytes, settings.limits.max_lxfml_bytes())?;
    let levels = &settings.model.lods;
    let mut near = AsBuilt::new(&library, &model, levels[0], &settings)?;
    let mut far = AsBuilt::new(&library, &model, levels[levels.len() - 1], &settings)?;
    // A saved model can lie hundreds of units out, where rays are less exact.
    let origin = near.opaque.bounds().centre();
    near.move_by(-origin);
    far.move_by(-origin);
    let Some(judge) = Judge::new(&near.opaque, SIGHT_LINES) else {
        return Err("it has no opaque brick that this client knows".into());
    };

    let ours = made::by_the_server(inputs, source, origin)?;
    if let Some(folder) = pictures {
        let path = folder.join(format!("{}.png", source.name));
        let picture = picture::side_by_side(&ours.near, &ours.far);
        picture
            .save(&path)
            .map_err(|error| unwritable(&path, &error))?;
    }
    Ok(Comparison {
        ours: judge.figures(&ours),
        plain: judge.figures(&plain::make(&near, &far)?),
    })
}

fn unwritable(path: &Path, error: &dyn Error) -> String {
    let path = path.display();
    format!("cannot write {path}: {error}; give --pictures a folder that you can write to")
}
