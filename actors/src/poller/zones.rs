//! The messages of zone publishing. None is tried again: whoever sends one reports its failure.

use std::net::IpAddr;

use actix::{Handler, Message};

use super::requests::{Answer, LIST_TIMEOUT};
use super::{DbPoller, QueryError};
use crate::digest::Digest;
use crate::zone_access::{ApiKey, AuditEntry, ZoneRights};

/// By its hash.
#[derive(Message)]
#[rtype(result = "Result<Option<ApiKey>, QueryError>")]
pub struct FindKey(pub Digest);

#[derive(Message)]
#[rtype(result = "Result<ZoneRights, QueryError>")]
pub struct ReadZoneRights;

#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub enum WriteForZones {
    KeyUse {
        key_id: i64,
        address: IpAddr,
    },
    /// Nothing happens if somebody holds the lock already.
    TakeLock {
        zone_id: u32,
        account_id: i64,
    },
    /// Nothing happens unless that account holds it.
    ReleaseLock {
        zone_id: u32,
        account_id: i64,
    },
    Audit(AuditEntry),
}

impl Handler<FindKey> for DbPoller {
    type Result = Answer<Option<ApiKey>>;

    fn handle(&mut self, FindKey(hash): FindKey, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| db.key_with_hash(hash).await)
    }
}

impl Handler<ReadZoneRights> for DbPoller {
    type Result = Answer<ZoneRights>;

    fn handle(&mut self, _: ReadZoneRights, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| db.zone_rights().await)
    }
}

impl Handler<WriteForZones> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: WriteForZones, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| match message {
            WriteForZones::KeyUse { key_id, address } => db.count_key_use(key_id, address).await,
            WriteForZones::TakeLock {
                zone_id,
                account_id,
            } => db.take_lock(zone_id, account_id).await,
            WriteForZones::ReleaseLock {
                zone_id,
                account_id,
            } => db.release_lock(zone_id, account_id).await,
            WriteForZones::Audit(entry) => db.audit(entry).await,
        })
    }
}
