//! `mirror`: keeps a copy of every client download under its URL path, for a static host to serve.

mod error;
mod item;
mod run;
mod source;
mod state;
mod target;

use std::path::Path;
use std::time::Duration;

use clap::{Args, value_parser};
use ugc_core::settings::rules::Rule;
use url::Url;

pub use self::error::MirrorError;

use self::run::Run;
use self::source::Source;
use self::target::Target;
use super::{CommandError, runtime, say};
use crate::content_manifest::BasePath;
use crate::platform::logging::one_line;
use crate::settings::{HttpUrl, Secret, Settings, StoreUrl};

#[derive(Args)]
#[command(
    after_help = "The key, and the login for an S3 bucket, come from the settings manifest_key and \
                  aws_*: in ugcconfig.ini beside the executable, or in capitals in the environment."
)]
pub struct Arguments {
    /// The server's public port, such as http://203.0.113.5:2008
    #[arg(long, value_name = "URL")]
    from: String,
    /// A folder, or a URL such as s3://bucket
    #[arg(long, value_name = "FOLDER OR URL")]
    to: String,
    /// The DATACENTERID of players' boot.cfg; may be given several times
    #[arg(long, value_name = "ID", default_value = "150")]
    datacenter: Vec<u32>,
    /// The UGCSERVERDIR of players' boot.cfg [default: the server's client_path]
    #[arg(long, value_name = "PATH", value_parser = |text: &str| BasePath::try_from(text.to_owned()))]
    base: Option<BasePath>,
    /// Keep following the server, and ask it this often
    #[arg(
        long,
        value_name = "SECONDS",
        num_args = 0..=1,
        default_missing_value = "10",
        value_parser = value_parser!(u64).range(1..=86400)
    )]
    follow: Option<u64>,
    /// Read every file of the mirror, and replace those that are missing or changed
    #[arg(long)]
    verify: bool,
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let settings = Settings::load()?;
    settings.check_guarding_keys()?;
    runtime()?.block_on(mirror(arguments, &settings))?;
    Ok(())
}

async fn mirror(arguments: &Arguments, settings: &Settings) -> Result<(), MirrorError> {
    let source = Source::new(server_url(&arguments.from)?, key(settings)?)?;
    let target = Target::open(&target_url(&arguments.to)?, &settings.machines).await?;
    let mut run = Run {
        source: &source,
        target: &target,
        base: arguments.base.clone(),
        data_centers: arguments.datacenter.clone(),
        verifies: arguments.verify,
    };
    run.data_centers.sort_unstable();
    run.data_centers.dedup();
    match arguments.follow {
        Some(seconds) => follow(run, Duration::from_secs(seconds)).await,
        None => {
            let totals = run.once().await?;
            say(&totals);
            totals.into_result()
        }
    }
}

/// Ends only at an error that waiting would not mend.
async fn follow(mut run: Run<'_>, interval: Duration) -> Result<(), MirrorError> {
    let mut last_error = None;
    let mut has_spoken = false;
    loop {
        match run.once().await {
            Ok(totals) => {
                if !has_spoken || totals.has_news() || last_error.take().is_some() {
                    say(&totals);
                }
                has_spoken = true;
                run.verifies = false;
            }
            Err(error) if error.may_pass() => {
                let message = one_line(&error.to_string());
                if last_error.as_ref() != Some(&message) {
                    eprintln!("warning: {message}. It is tried again");
                }
                last_error = Some(message);
            }
            Err(error) => return Err(error),
        }
        tokio::time::sleep(interval).await;
    }
}

fn server_url(text: &str) -> Result<Url, MirrorError> {
    let url = HttpUrl.parse(text.trim()).and_then(|(url, _)| url);
    url.ok_or(MirrorError::BadFrom)
}

fn key(settings: &Settings) -> Result<Secret, MirrorError> {
    if settings.live.manifest_key.is_empty() {
        return Err(MirrorError::NoKey);
    }
    Ok(settings.live.manifest_key.clone())
}

fn target_url(text: &str) -> Result<StoreUrl, MirrorError> {
    // A single letter before a colon is a drive's.
    if text.contains("://") || Url::parse(text).is_ok_and(|url| url.scheme().len() > 1) {
        return StoreUrl::parse(text).ok_or(MirrorError::BadTo);
    }
    Ok(StoreUrl::Folder(Path::new(text).to_owned()))
}
