//! What a running server reads and writes about zones in the game database.

use actix::Recipient;

use crate::digest::Digest;
use crate::poller::{FindKey, QueryError, ReadZoneRights, WriteForZones};
use crate::zone_access::{ApiKey, AuditEntry, Rights, ZoneRights};

/// To the DbPoller.
#[derive(Clone)]
pub struct Records {
    pub find_key: Recipient<FindKey>,
    pub read_rights: Recipient<ReadZoneRights>,
    pub write: Recipient<WriteForZones>,
}

impl Records {
    pub async fn key(&self, hash: Digest) -> Result<Option<ApiKey>, QueryError> {
        self.find_key.send(FindKey(hash)).await?
    }

    pub async fn all_rights(&self) -> Result<ZoneRights, QueryError> {
        self.read_rights.send(ReadZoneRights).await?
    }

    pub async fn rights(&self, zone_id: u32) -> Result<Rights, QueryError> {
        Ok(self
            .all_rights()
            .await?
            .remove(&zone_id)
            .unwrap_or_default())
    }

    pub async fn change(&self, change: WriteForZones) -> Result<(), QueryError> {
        self.write.send(change).await?
    }

    /// What the database does not take goes to the server's own log.
    pub async fn audit(&self, entry: AuditEntry) {
        let line = format!("{}, {}", entry.account_name, entry.description);
        if let Err(error) = self.change(WriteForZones::Audit(entry)).await {
            tracing::warn!("this is not in the audit log ({error}): {line}");
        }
    }
}
