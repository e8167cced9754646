//! `make-model` and `make-modular`: one server job's work, without the database.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use clap::Args;
use ugc_core::formats::checksum::Checksum;
use ugc_core::make;
use ugc_core::modular::Combination;
use ugc_core::settings::InputLimits;
use ugc_core::stats::Stats;

use super::supervisor::CommandSupervisor;
use super::{Overrides, say};
use crate::db::IconPresets;
use crate::game_client::GameClient;
use crate::settings::{BACK_END_WORDS, Settings, back_end_notice};
use crate::storage::layout::FileSet;
use crate::worker::jobs::{self, Overlay};

#[derive(Args)]
pub struct ModelArguments {
    /// LXFML: plain, sd0, zlib or an .lxf
    file: PathBuf,
    #[command(flatten)]
    common: Common,
    /// The model's id, which seeds its colour variation
    #[arg(long, default_value_t = 0)]
    id: i64,
}

#[derive(Args)]
pub struct ModularArguments {
    /// The modules' LOTs, such as 1:4713+1:4714+1:4715
    modules: String,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// Where the files go; it is created
    folder: PathBuf,
    /// Back-end choices of DLU's own server; accepted and ignored
    #[arg(value_parser = back_end_word)]
    words: Vec<String>,
    #[command(flatten)]
    overrides: Overrides,
}

fn back_end_word(word: &str) -> Result<String, String> {
    match BACK_END_WORDS
        .iter()
        .any(|known| known.eq_ignore_ascii_case(word))
    {
        true => Ok(word.into()),
        false => Err(
            "that is no back end of DLU's own server; a setting is given as --set key=value".into(),
        ),
    }
}

impl Common {
    fn prepare(&self) -> Result<(Settings, GameClient, CommandSupervisor), String> {
        if !self.words.is_empty() {
            eprintln!("notice: {}", back_end_notice(&self.words.join(" ")));
        }
        let settings = self.overrides.load()?;
        let (client, threads) = (
            open_client(&settings)?,
            CommandSupervisor::new(settings.worker_count()),
        );
        Ok((settings, client, threads))
    }
}

pub fn open_client(settings: &Settings) -> Result<GameClient, String> {
    let client =
        GameClient::open(settings).map_err(|reason| format!("{reason}. Or pass --client"))?;
    client
        .warning()
        .inspect(|warning| eprintln!("warning: {warning}"));
    Ok(client)
}

pub fn read_model(path: &Path, limits: &InputLimits) -> Result<Vec<u8>, String> {
    use std::io::Read;
    let (mut bytes, limit) = (Vec::new(), limits.max_lxfml_bytes());
    fs::File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| format!("cannot read it: {error}"))?;
    if bytes.len() > limit {
        Err(format!(
            "it is larger than max_lxfml_mb ({})",
            limits.max_lxfml_mb
        ))
    } else {
        Ok(bytes)
    }
}

pub fn write_files(folder: &Path, files: &[(String, Vec<u8>)]) -> Result<(), String> {
    let written = fs::create_dir_all(folder).and_then(|()| {
        files
            .iter()
            .try_for_each(|(name, content)| fs::write(folder.join(name), content))
    });
    written.map_err(|error| format!("cannot write in {}: {error}", folder.display()))
}

pub fn summary(stats: &Stats) -> String {
    let nearest = &stats.lods[0];
    let (after, before) = (
        nearest.opaque_after + nearest.transparent,
        nearest.opaque_before + nearest.transparent,
    );
    let remarks: String = stats
        .remarks()
        .iter()
        .map(|remark| format!("; {remark}"))
        .collect();
    format!(
        "{} bricks, {after} triangles from {before}, in {} ms{remarks}",
        stats.bricks,
        stats.ms.total.0.as_millis()
    )
}

pub fn model(ModelArguments { file, common, id }: &ModelArguments) -> Result<(), String> {
    let (settings, client, threads) = common.prepare()?;
    let about_file = |reason: String| format!("{}: {reason}", file.display());
    let source = read_model(file, &settings.make.limits).map_err(about_file)?;
    let model = make::model(&client.library, &source, *id, &settings.make, &threads)
        .map_err(|error| about_file(error.to_string()))?;
    let summary = summary(&model.stats);
    write_files(
        &common.folder,
        &FileSet::of_model(model, Checksum::of(&source).md5).into_files(),
    )?;
    say(format_args!("Made {}: {summary}", common.folder.display()));
    Ok(())
}

pub fn modular(ModularArguments { modules, common }: &ModularArguments) -> Result<(), String> {
    let ((settings, client, threads), start) = (common.prepare()?, Instant::now());
    let combination = Combination::parse(modules).map_err(|error| error.to_string())?;
    let icon = jobs::draw_build(
        &client,
        &combination,
        settings.make.icon,
        &Overlay::Presets(IconPresets::new()),
        &threads,
    )
    .map_err(|error| error.to_string())?;
    let notes: String = icon.notes.iter().map(|note| format!("; {note}")).collect();
    write_files(
        &common.folder,
        &FileSet::of_combination(icon.files, &combination, icon.build_type).into_files(),
    )?;
    say(format_args!(
        "Made {}: the icon of {}, in {} ms{notes}",
        common.folder.display(),
        combination.key(),
        start.elapsed().as_millis()
    ));
    Ok(())
}
