//! Tying a store to its database. Without that, a mistyped URL or a share that is not mounted would
//! look like a store whose every file is missing, and one database's collection would delete
//! another's files.
//!
//! The store has an empty object `ids/<database's id>-<store's id>`, and the database has both ids.

use actix_web::web::Bytes;
use object_store::path::Path;

use super::{BlobStore, Place, StoreError};
use crate::platform::random;
use crate::settings::StoreUrl;

const IDS: &str = "ids";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Identity {
    pub database: i64,
    /// 0 until a store has been found for the database.
    pub store: i64,
}

impl Identity {
    pub fn has_store(self) -> bool {
        self.store != 0
    }

    fn path(self) -> Path {
        Path::from_iter([IDS, &format!("{}-{}", self.database, self.store)])
    }
}

impl Place {
    pub async fn holds_a_store(&self) -> Result<bool, StoreError> {
        Ok(self.list(IDS).next().await?.is_some())
    }
}

impl BlobStore {
    /// Whether the store answers, and is the one that the database knows.
    pub async fn check(&self, identity: Identity) -> Result<(), StoreError> {
        // Not HEAD, whose answer has no body to say why it is refused.
        if self.place.read(&identity.path(), 0).await?.is_some() {
            return Ok(());
        }
        self.check_is_free_for(identity.database).await?;
        Err(StoreError::OtherStore {
            url: self.place.url().to_string(),
        })
    }

    /// Writes what is there already. For a store that has passed [`BlobStore::check`].
    pub async fn check_writing(&self, identity: Identity) -> Result<(), StoreError> {
        self.place.write(&identity.path(), Bytes::new()).await
    }

    /// Whether a database that has no store yet could have this one.
    pub async fn check_can_begin(&self, database: i64) -> Result<(), StoreError> {
        if let StoreUrl::Folder(folder) = self.place.url()
            && let Some(parent) = folder.parent()
            && !tokio::fs::try_exists(parent).await.unwrap_or(true)
        {
            let folder = parent.to_owned();
            return Err(StoreError::NoParentFolder { folder });
        }
        self.check_is_free_for(database).await
    }

    async fn check_is_free_for(&self, database: i64) -> Result<(), StoreError> {
        let own_start = format!("{IDS}/{database}-");
        let marks = self.marks().await?;
        let is_own = |mark: &Path| mark.as_ref().starts_with(&own_start);
        if marks.iter().all(is_own) {
            return Ok(());
        }
        Err(StoreError::OtherDatabase {
            url: self.place.url().to_string(),
        })
    }

    /// Marks the store as that database's, under a new id. Several machines may do so at once, and
    /// the database then takes one of the ids.
    pub async fn offer_to(&self, database: i64) -> Result<Identity, StoreError> {
        self.check_can_begin(database).await?;
        let identity = Identity {
            database,
            store: random::id(),
        };
        self.place.write(&identity.path(), Bytes::new()).await?;
        Ok(identity)
    }

    /// Frees the store from whichever database has it.
    pub async fn remove_marks(&self) -> Result<(), StoreError> {
        for mark in self.marks().await? {
            self.place.delete(&mark).await?;
        }
        Ok(())
    }

    async fn marks(&self) -> Result<Vec<Path>, StoreError> {
        let mut marks = Vec::new();
        let mut listing = self.place.list(IDS);
        while let Some(object) = listing.next().await? {
            marks.push(object.location);
        }
        Ok(marks)
    }
}
