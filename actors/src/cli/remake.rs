//! `remake`: resets rows, which a running server then finds by polling.

use clap::{ArgGroup, Args};
use sea_orm::DbErr;

use super::error::RemakeError;
use super::{CommandError, runtime, say};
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

impl Arguments {
    fn includes(&self, kind: Kind) -> bool {
        self.kind.is_none_or(|wanted| wanted == kind)
    }
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let settings = Settings::load()?;
    runtime()?.block_on(async {
        let db = Db::open(&settings).await?;
        let result = remake(&db, arguments).await;
        db.close().await;
        result
    })?;
    Ok(())
}

async fn remake(db: &Db, arguments: &Arguments) -> Result<(), RemakeError> {
    if let Some(id) = first_unknown_id(db, arguments).await? {
        return Err(RemakeError::UnknownId { id });
    }
    let models = reset(db, Kind::Model, arguments).await?;
    let builds = reset(db, Kind::Modular, arguments).await?;
    say(format!(
        "Back in the queue: models {models}, cars and rockets {builds}"
    ));
    Ok(())
}

async fn first_unknown_id(db: &Db, arguments: &Arguments) -> Result<Option<i64>, DbErr> {
    let mut unknown = arguments.ids.clone();
    for kind in Kind::ALL {
        if arguments.includes(kind) {
            let rows = db.states(kind, &arguments.ids).await?;
            unknown.retain(|id| rows.iter().all(|row| row.item.id != *id));
        }
    }
    Ok(unknown.first().copied())
}

/// Returns how many rows of that kind it has reset.
async fn reset(db: &Db, kind: Kind, arguments: &Arguments) -> Result<u64, DbErr> {
    if !arguments.includes(kind) {
        Ok(0)
    } else if arguments.all {
        db.reset_all(kind, None).await
    } else if arguments.failed {
        db.reset_all(kind, Some(State::Failed)).await
    } else {
        db.reset(kind, &arguments.ids, None).await
    }
}
