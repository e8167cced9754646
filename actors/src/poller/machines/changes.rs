//! The messages that change which record counts for a folder, or wait until that is known.

use actix::{Handler, Message, ResponseFuture};

use super::catch_up;
use crate::db::{Db, Publication};
use crate::item::{Folder, Kind, State};
use crate::messages::{LostInStore, PollSoon};
use crate::poller::queries::{Queries, QueryError};
use crate::poller::{DbPoller, PollerParts};

/// When the answer comes, this machine knows all that the object store had when it was asked.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct CatchUp;

/// The answer is whether the version counts now. It is tried until it succeeds.
#[derive(Message)]
#[rtype(result = "bool")]
pub struct Publish(pub Publication);

/// Deletes these folders from the object store, for all machines. Without one it does nothing.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct Withdraw(pub Vec<Folder>);

impl Handler<CatchUp> for DbPoller {
    type Result = ResponseFuture<Result<(), QueryError>>;

    fn handle(&mut self, _: CatchUp, _: &mut Self::Context) -> Self::Result {
        let parts = self.parts.clone();
        let queries = self.queries.clone();
        Box::pin(async move { catch_up(&parts, &queries).await })
    }
}

impl Handler<Publish> for DbPoller {
    type Result = ResponseFuture<bool>;

    fn handle(&mut self, Publish(publication): Publish, _: &mut Self::Context) -> Self::Result {
        let queries = self.queries.clone();
        Box::pin(async move {
            queries
                .persistent_query(async |db| db.publish(&publication).await)
                .await
        })
    }
}

impl Handler<Withdraw> for DbPoller {
    type Result = ResponseFuture<Result<(), QueryError>>;

    fn handle(&mut self, Withdraw(folders): Withdraw, _: &mut Self::Context) -> Self::Result {
        let parts = self.parts.clone();
        let queries = self.queries.clone();
        Box::pin(async move { withdraw(&parts, &queries, &folders).await })
    }
}

pub async fn withdraw(
    parts: &PollerParts,
    queries: &Queries,
    folders: &[Folder],
) -> Result<(), QueryError> {
    if folders.is_empty() {
        return Ok(());
    }
    catch_up(parts, queries).await?;
    for &folder in folders {
        if parts.stored_files.is_in_store(folder) {
            queries
                .query(async |db| db.withdraw(folder, None).await)
                .await?;
        }
    }
    catch_up(parts, queries).await
}

impl Handler<LostInStore> for DbPoller {
    type Result = ResponseFuture<()>;

    fn handle(&mut self, lost: LostInStore, _: &mut Self::Context) -> Self::Result {
        let parts = self.parts.clone();
        let queries = self.queries.clone();
        Box::pin(async move {
            // After a failure, the next fetch finds the damage again.
            let _ = give_up(&parts, &queries, lost).await;
        })
    }
}

/// What is not a model is made again when somebody next asks for it.
async fn give_up(
    parts: &PollerParts,
    queries: &Queries,
    LostInStore { folder, record }: LostInStore,
) -> Result<(), QueryError> {
    queries
        .query(async |db| db.withdraw(folder, Some(record)).await)
        .await?;
    catch_up(parts, queries).await?;
    if let Some(model) = folder.item().filter(|item| item.kind == Kind::Model)
        && !parts.stored_files.is_in_store(folder)
    {
        let reset = async |db: &Db| db.reset(model.kind, &[model.id], Some(State::Done)).await;
        queries.query(reset).await?;
        parts.poll_soon.do_send(PollSoon);
    }
    Ok(())
}
