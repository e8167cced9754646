//! The messages by which jobs and HTTP requests read and change rows. None is tried again: whoever
//! sends one reports its failure.

use std::time::Duration;

use actix::{Handler, Message, ResponseFuture};
use sea_orm::DbErr;

use super::queries::BULK_TIMEOUT;
use super::{DbPoller, QueryError};
use crate::db::{Db, IconPresets, ListedRow, QUERY_TIMEOUT, RowFilter, RowPage, RowState};
use crate::item::{FileChecksum, Item, Kind, State};
use crate::settings::WebValue;

/// Somebody is looking at the page that waits for a list, and it will ask again.
pub(super) const LIST_TIMEOUT: Duration = Duration::from_secs(6);

/// A model's `lxfml` or a build's `ldf_config`, as stored. `None` if there is no such row.
#[derive(Message)]
#[rtype(result = "Result<Option<Vec<u8>>, QueryError>")]
pub struct ReadSource {
    pub item: Item,
    /// The read ends with the wait, so that a caller which gives up leaves no blob being read.
    pub time_limit: Duration,
}

impl ReadSource {
    /// With the time that any query has.
    pub fn of(item: Item) -> Self {
        Self {
            item,
            time_limit: QUERY_TIMEOUT,
        }
    }
}

/// The size of what [`ReadSource`] would give, in bytes; 0 if there is no such row.
#[derive(Message)]
#[rtype(result = "Result<u64, QueryError>")]
pub struct MeasureSource(pub Item);

/// What worlds tell clients of a folder's files. `None` if the schema has no table for that.
#[derive(Message)]
#[rtype(result = "Result<Option<Vec<FileChecksum>>, QueryError>")]
pub struct ReadChecksums(pub Item);

/// Empty if the row or its character is gone.
#[derive(Message)]
#[rtype(result = "Result<String, QueryError>")]
pub struct ReadOwnerName(pub Item);

/// The dashboard's preset for this target, and its presets for all build types. Without a
/// target, all presets.
#[derive(Message)]
#[rtype(result = "Result<IconPresets, QueryError>")]
pub struct ReadIconPresets {
    pub target: Option<String>,
}

/// The values that staff have set on the dashboard's settings page.
#[derive(Message)]
#[rtype(result = "Result<Vec<WebValue>, QueryError>")]
pub struct ReadDashboardValues;

/// The state of each of these rows that exists.
#[derive(Message)]
#[rtype(result = "Result<Vec<RowState>, QueryError>")]
pub struct ReadStates {
    pub kind: Kind,
    pub ids: Vec<i64>,
}

/// The lowest ids above `after`, ascending.
#[derive(Message)]
#[rtype(result = "Result<Vec<i64>, QueryError>")]
pub struct ListIds {
    pub kind: Kind,
    pub after: i64,
    pub limit: usize,
}

/// The rows that pass the filter, highest id first.
#[derive(Message)]
#[rtype(result = "Result<Vec<ListedRow>, QueryError>")]
pub struct ListRows {
    pub filter: RowFilter,
    pub limit: usize,
}

/// The same rows as one page of at most `size`.
#[derive(Message)]
#[rtype(result = "Result<RowPage, QueryError>")]
pub struct ReadPage {
    pub filter: RowFilter,
    pub size: usize,
}

/// Every row of a kind that is in this state, or in any.
#[derive(Message)]
#[rtype(result = "Result<Vec<RowState>, QueryError>")]
pub struct ReadAllRows(pub Kind, pub Option<State>);

/// Asks for the icons of these folders to be drawn again.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct RequestRedraws(pub Vec<Item>);

/// Takes the request for this folder's icon out of the database. The answer is whether it was there.
#[derive(Message)]
#[rtype(result = "Result<bool, QueryError>")]
pub struct ForgetRedraw(pub Item);

/// The folders whose icons have been asked for, and are not being drawn yet.
#[derive(Message)]
#[rtype(result = "Result<Vec<Item>, QueryError>")]
pub struct ListRedraws;

/// `combination_id` is `None` for a build without usable modules.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct SetCombination {
    pub build_id: i64,
    pub combination_id: Option<i64>,
}

/// Makes rows pending again. The answer is how many.
#[derive(Message)]
#[rtype(result = "Result<u64, QueryError>")]
pub struct Reset {
    pub kind: Kind,
    pub rows: Rows,
    /// If given, rows in any other state are left alone.
    pub only_in: Option<State>,
    /// Whether [`Rows::All`] takes in those that were deleted for good. Named ids always do.
    pub revives_deleted: bool,
}

#[derive(Clone, Debug)]
pub enum Rows {
    All,
    WithIds(Vec<i64>),
}

/// Marks rows as failed with no attempt left, so that their files are not made again.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct MarkFailed {
    pub kind: Kind,
    pub ids: Vec<i64>,
    pub reason: &'static str,
}

const LEAVING_TIMEOUT: Duration = Duration::from_millis(500);

/// The server is stopping: end the connections in good order.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Disconnect;

pub(super) type Answer<T> = ResponseFuture<Result<T, QueryError>>;

impl DbPoller {
    pub(super) fn answer<T>(
        &self,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr> + 'static,
    ) -> Answer<T> {
        self.answer_within(QUERY_TIMEOUT, query)
    }

    pub(super) fn answer_within<T>(
        &self,
        time_limit: Duration,
        query: impl AsyncFnOnce(&Db) -> Result<T, DbErr> + 'static,
    ) -> Answer<T> {
        let queries = self.queries.clone();
        Box::pin(async move { queries.query_within(time_limit, query).await })
    }
}

impl Handler<ReadSource> for DbPoller {
    type Result = Answer<Option<Vec<u8>>>;

    fn handle(&mut self, message: ReadSource, _: &mut Self::Context) -> Self::Result {
        let ReadSource { item, time_limit } = message;
        self.answer_within(time_limit, async move |db| db.source(item).await)
    }
}

impl Handler<MeasureSource> for DbPoller {
    type Result = Answer<u64>;

    fn handle(&mut self, message: MeasureSource, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.source_size(message.0).await)
    }
}

impl Handler<ReadOwnerName> for DbPoller {
    type Result = Answer<String>;

    fn handle(&mut self, message: ReadOwnerName, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.name_of_owner(message.0).await)
    }
}

impl Handler<ReadChecksums> for DbPoller {
    type Result = Answer<Option<Vec<FileChecksum>>>;

    fn handle(
        &mut self,
        ReadChecksums(folder): ReadChecksums,
        _: &mut Self::Context,
    ) -> Self::Result {
        self.answer(async move |db| {
            let by_folder = db.checksums(folder.kind, &[folder.id]).await?;
            Ok(by_folder.map(|mut found| found.remove(&folder.id).unwrap_or_default()))
        })
    }
}

impl Handler<ReadIconPresets> for DbPoller {
    type Result = Answer<IconPresets>;

    fn handle(&mut self, message: ReadIconPresets, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.icon_presets(message.target.as_deref()).await)
    }
}

impl Handler<ReadDashboardValues> for DbPoller {
    type Result = Answer<Vec<WebValue>>;

    fn handle(&mut self, _: ReadDashboardValues, _: &mut Self::Context) -> Self::Result {
        self.answer(async |db| db.web_values().await)
    }
}

impl Handler<ReadStates> for DbPoller {
    type Result = Answer<Vec<RowState>>;

    fn handle(&mut self, message: ReadStates, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.states(message.kind, &message.ids).await)
    }
}

impl Handler<ListIds> for DbPoller {
    type Result = Answer<Vec<i64>>;

    fn handle(&mut self, message: ListIds, _: &mut Self::Context) -> Self::Result {
        let ListIds { kind, after, limit } = message;
        self.answer(async move |db| db.ids_after(kind, None, after, limit).await)
    }
}

impl Handler<ListRows> for DbPoller {
    type Result = Answer<Vec<ListedRow>>;

    fn handle(&mut self, message: ListRows, _: &mut Self::Context) -> Self::Result {
        let ListRows { filter, limit } = message;
        self.answer_within(LIST_TIMEOUT, async move |db| db.list(&filter, limit).await)
    }
}

impl Handler<ReadPage> for DbPoller {
    type Result = Answer<RowPage>;

    fn handle(&mut self, message: ReadPage, _: &mut Self::Context) -> Self::Result {
        let ReadPage { filter, size } = message;
        self.answer_within(LIST_TIMEOUT, async move |db| db.page(&filter, size).await)
    }
}

impl Handler<ReadAllRows> for DbPoller {
    type Result = Answer<Vec<RowState>>;

    fn handle(&mut self, message: ReadAllRows, _: &mut Self::Context) -> Self::Result {
        let ReadAllRows(kind, state) = message;
        self.answer_within(BULK_TIMEOUT, async move |db| {
            // A table that is being restored must not pass for one without rows.
            if !db.has_models_table() || !db.has_our_additions() {
                return Err(DbErr::Custom("its tables are being replaced".into()));
            }
            db.all_rows(kind, state).await
        })
    }
}

impl Handler<RequestRedraws> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: RequestRedraws, _: &mut Self::Context) -> Self::Result {
        self.answer_within(BULK_TIMEOUT, async move |db| {
            db.request_redraws(&message.0).await
        })
    }
}

impl Handler<ForgetRedraw> for DbPoller {
    type Result = Answer<bool>;

    fn handle(&mut self, message: ForgetRedraw, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.forget_redraw(message.0).await)
    }
}

impl Handler<ListRedraws> for DbPoller {
    type Result = Answer<Vec<Item>>;

    fn handle(&mut self, _: ListRedraws, _: &mut Self::Context) -> Self::Result {
        self.answer(async |db| db.redraws(None).await)
    }
}

impl Handler<SetCombination> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: SetCombination, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| {
            db.set_combination(message.build_id, message.combination_id)
                .await
        })
    }
}

impl Handler<Reset> for DbPoller {
    type Result = Answer<u64>;

    fn handle(&mut self, message: Reset, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        self.answer_within(BULK_TIMEOUT, async move |db| {
            let rows_reset = match message.rows {
                Rows::All => {
                    db.reset_all(message.kind, message.only_in, message.revives_deleted)
                        .await?
                }
                Rows::WithIds(ids) => db.reset(message.kind, &ids, message.only_in).await?,
            };
            queries.note_reset();
            Ok(rows_reset)
        })
    }
}

impl Handler<MarkFailed> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: MarkFailed, _: &mut Self::Context) -> Self::Result {
        let MarkFailed { kind, ids, reason } = message;
        let max_attempts = self.parts.settings.current().server.max_attempts;
        self.answer_within(BULK_TIMEOUT, async move |db| {
            db.mark_failed(kind, &ids, max_attempts, reason).await
        })
    }
}

impl Handler<Disconnect> for DbPoller {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, _: Disconnect, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        let parts = self.parts.clone();
        Box::pin(async move {
            if parts.machines.is_some() {
                let leave = async |db: &Db| db.forget_machine(parts.server_id).await;
                // If this fails, the others only take longer to miss us.
                let _ = queries.query_within(LEAVING_TIMEOUT, leave).await;
            }
            queries.close().await
        })
    }
}
