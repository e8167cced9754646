//! `remake`: resets rows and asks for icons, which a running server then finds by polling.

use clap::{ArgGroup, Args};
use tokio::sync::watch;

use super::error::RemakeError;
use super::owners::owner_named;
use super::{CommandError, runtime, say};
use crate::db::{Db, RowState};
use crate::item::{Kind, State};
use crate::jobs::outdated::{Judge, Plan};
use crate::settings::Settings;
use crate::storage::StoredFiles;

#[derive(Args)]
#[command(group = ArgGroup::new("which").required(true).multiple(true))]
#[command(group = ArgGroup::new("rows").conflicts_with("by_files"))]
#[command(group = ArgGroup::new("by_files").multiple(true))]
pub struct Arguments {
    /// Ids of models, cars or rockets
    #[arg(groups = ["which", "rows"])]
    ids: Vec<i64>,
    /// Every row that has failed
    #[arg(long, groups = ["which", "rows"])]
    failed: bool,
    /// Every row; the old files stay served until the new are made
    #[arg(long, groups = ["which", "rows"])]
    all: bool,
    /// What was made with other settings or by another version; only the icon where only that was
    #[arg(long, groups = ["which", "by_files"])]
    outdated: bool,
    /// Every row that is done but whose files are gone
    #[arg(long, groups = ["which", "by_files"])]
    missing: bool,
    /// Only draw icons again: of the rows that the other options name, or else of all
    #[arg(long, group = "which", conflicts_with_all = ["failed", "missing"])]
    icons: bool,
    /// Only this character's rows; by itself, all of them
    #[arg(long, value_name = "NAME", group = "which")]
    owner: Option<String>,
    /// Only rows of this kind
    #[arg(long)]
    kind: Option<Kind>,
}

impl Arguments {
    fn kinds(&self) -> impl Iterator<Item = Kind> {
        let kinds = Kind::ALL.into_iter();
        kinds.filter(|&kind| self.kind.is_none_or(|wanted| wanted == kind))
    }

    fn depends_on_files(&self) -> bool {
        self.outdated || self.missing || self.icons
    }

    /// `None` for any.
    fn state(&self) -> Option<State> {
        if self.failed {
            Some(State::Failed)
        } else if self.outdated || self.missing {
            Some(State::Done)
        } else {
            None
        }
    }
}

pub fn run(arguments: &Arguments) -> Result<(), CommandError> {
    let settings = Settings::load()?;
    runtime()?.block_on(async {
        let db = Db::open(&settings).await?;
        let result = remake(&db, settings, arguments).await;
        db.close().await;
        result
    })?;
    Ok(())
}

async fn remake(db: &Db, settings: Settings, arguments: &Arguments) -> Result<(), RemakeError> {
    let rows = chosen_rows(db, arguments).await?;
    let mut plan = Plan::default();
    if arguments.depends_on_files() {
        plan = plan_by_files(&judge(db, settings).await?, &rows, arguments);
    } else {
        for row in &rows {
            plan.make_from_scratch(row);
        }
    }

    let reset = async |kind| {
        db.reset(kind, &plan.ids_to_make(kind), arguments.state())
            .await
    };
    let models = reset(Kind::Model).await?;
    let builds = reset(Kind::Modular).await?;
    if !arguments.icons || builds > 0 {
        say(format!(
            "Back in the queue: models {models}, cars and rockets {builds}"
        ));
    }
    let folders = plan.folders_to_redraw();
    if !folders.is_empty() {
        if !db.has_table_of_redraws() {
            db.upgrade().await?;
        }
        db.request_redraws(&folders).await?;
    }
    if arguments.outdated || arguments.icons {
        say(format!("Icons to be drawn again: {}", plan.redrawn_rows));
        say("A running server uses edited settings only once it has been reloaded.");
    }
    Ok(())
}

async fn chosen_rows(db: &Db, arguments: &Arguments) -> Result<Vec<RowState>, RemakeError> {
    let owner = match &arguments.owner {
        Some(name) => Some(owner_named(db, name).await?),
        None => None,
    };
    let mut rows = Vec::new();
    for kind in arguments.kinds() {
        if arguments.ids.is_empty() {
            rows.extend(rows_not_deleted_for_good(db, kind, arguments).await?);
        } else {
            rows.extend(db.states(kind, &arguments.ids).await?);
        }
    }
    if let Some(id) = first_id_not_among(&rows, &arguments.ids) {
        return Err(RemakeError::UnknownId { id });
    }
    rows.retain(|row| owner.is_none_or(|owner| row.owner == owner));
    if let Some(id) = first_id_not_among(&rows, &arguments.ids) {
        return Err(RemakeError::OtherOwners { id });
    }
    Ok(rows)
}

async fn rows_not_deleted_for_good(
    db: &Db,
    kind: Kind,
    arguments: &Arguments,
) -> Result<Vec<RowState>, RemakeError> {
    let mut rows = db.all_rows(kind, arguments.state()).await?;
    let ids: Vec<i64> = rows.iter().map(|row| row.item.id).collect();
    let deleted = db.deleted_for_good(kind, &ids).await?;
    rows.retain(|row| !deleted.contains(&row.item.id));
    if !deleted.is_empty() && !arguments.depends_on_files() {
        say(format!(
            "Left alone, since the dashboard deleted them for good: {} of the kind {}. Name an id \
             to have one made again.",
            deleted.len(),
            kind.name()
        ));
    }
    Ok(rows)
}

fn first_id_not_among(rows: &[RowState], ids: &[i64]) -> Option<i64> {
    let is_absent = |id: &i64| rows.iter().all(|row| row.item.id != *id);
    ids.iter().copied().find(is_absent)
}

/// By the settings that a server would start with now.
async fn judge(db: &Db, settings: Settings) -> Result<Judge, RemakeError> {
    let settings = settings.with_dashboard_values(db.web_values().await?);
    let folder = settings.output_folder();
    // Every item would seem to be missing.
    let has_store = settings.machines.has_store();
    if !has_store && let Err(source) = std::fs::read_dir(&folder) {
        return Err(RemakeError::OutputFolder { folder, source });
    }
    let mut files = StoredFiles::at(folder);
    if has_store {
        let (_, pointers) = watch::channel(db.all_pointers().await?);
        files = files.with_store(pointers, None);
    }
    Ok(Judge::new(
        files,
        &settings.make,
        db.icon_presets(None).await?,
    ))
}

fn plan_by_files(judge: &Judge, rows: &[RowState], arguments: &Arguments) -> Plan {
    let mut plan = Plan::default();
    for verdict in rows.iter().map(|row| judge.judge(row)) {
        if arguments.missing {
            plan.restore(verdict);
        }
        match (arguments.outdated, arguments.icons) {
            (true, false) => plan.update(verdict),
            (true, true) if verdict.outdated.is_some() => plan.redraw(verdict),
            (false, true) => plan.redraw(verdict),
            _ => {}
        }
    }
    plan
}
