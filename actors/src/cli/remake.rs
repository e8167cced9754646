//! `remake`: resets rows, which a running server then finds by polling.

use clap::{ArgGroup, Args};

use super::{runtime, say};
use crate::db::Db;
use crate::item::{Kind, State};
use crate::settings::Settings;

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true))]
pub struct Arguments {
    /// Ids of models, cars or rockets
    #[arg(group = "which")]
    ids: Vec<i64>,
    /// Every row that has failed
    #[arg(long, group = "which")]
    failed: bool,
    /// Every row; the old files stay served until the new are made
    #[arg(long, group = "which")]
    all: bool,
    /// Only rows of this kind
    #[arg(long)]
    kind: Option<Kind>,
}

pub fn run(arguments: &Arguments) -> Result<(), String> {
    let settings = Settings::load().map_err(|error| error.to_string())?;
    runtime()?.block_on(async {
        let db = Db::open(&settings)
            .await
            .map_err(|error| error.to_string())?;
        let result = reset(&db, arguments).await;
        db.close().await;
        result
    })
}

async fn reset(db: &Db, arguments: &Arguments) -> Result<(), String> {
    let failure = |error| format!("the database failed: {error}; try again");
    let kinds = || {
        Kind::ALL
            .into_iter()
            .filter(|&kind| arguments.kind.is_none_or(|wanted| wanted == kind))
    };
    let mut unknown = arguments.ids.clone();
    for kind in kinds() {
        let found = db.states(kind, &arguments.ids).await.map_err(failure)?;
        unknown.retain(|id| found.iter().all(|row| row.item.id != *id));
    }
    if let Some(id) = unknown.first() {
        return Err(format!(
            "no model, car or rocket that the server knows has the id {id}; nothing was reset"
        ));
    }
    let mut counts = [0; 2];
    for kind in kinds() {
        let reset = if arguments.ids.is_empty() {
            db.reset_all(kind, arguments.failed.then_some(State::Failed))
                .await
        } else {
            db.reset(kind, &arguments.ids, None).await
        };
        counts[kind as usize] = reset.map_err(failure)?;
    }
    say(format_args!(
        "Back in the queue: models {}, cars and rockets {}",
        counts[0], counts[1]
    ));
    Ok(())
}
