//! One id's downloads, as game clients would get them at this moment.

use std::time::{Duration, Instant};

use super::{Call, Denial};
use crate::content_manifest::{FileName, Listing, Resource};
use crate::http::content::Content;
use crate::http::public::{lxfml, wrappings};
use crate::item::{Item, Kind, State};
use crate::poller::{QueryError, ReadStates, RowState};
use crate::storage::{FileError, StoredFiles, layout};

/// A mirror asks for the files right after their listing, and checks them against that. So the row
/// need not be read again for each.
const TIME_SINCE_LISTING: Duration = Duration::from_secs(5);

pub(super) struct Lister<'a> {
    pub call: Call<'a>,
    pub id: i64,
}

impl Lister<'_> {
    pub async fn list(&self) -> Result<Listing, Denial> {
        let asked_at = Instant::now();
        let mut rows = self.rows(Kind::Model).await?;
        let has_model = !rows.is_empty();
        rows.extend(self.rows(Kind::Modular).await?);
        let folder = self.kept_folder(&rows);
        let may_get_files = |row: &RowState| matches!(row.state, State::Pending | State::Done);
        let mut listing = Listing {
            awaits_files: folder.is_none() && rows.iter().any(may_get_files),
            made_at: rows.iter().map(|row| row.processed_at).max().unwrap_or(0),
            ..Listing::default()
        };

        let mut contents = Vec::new();
        for name in FileName::all().filter(|name| name.resource == Resource::Lxfml && has_model) {
            contents.push((name, self.open_lxfml(name, asked_at).await?));
        }
        if let Some(folder) = folder {
            contents.extend(self.open_made_files(folder).await?);
        }
        for (name, content) in contents {
            if let Some(content) = content {
                let digest = content.digest().await.map_err(Denial::not_now)?;
                listing.files.insert(name, digest);
            }
        }
        Ok(listing)
    }

    /// `None` if there is no such file.
    pub async fn open(&self, name: FileName) -> Result<Option<Content>, Denial> {
        if name.resource == Resource::Lxfml {
            let now = Instant::now();
            let listed_at = now.checked_sub(TIME_SINCE_LISTING).unwrap_or(now);
            return self.open_lxfml(name, listed_at).await;
        }
        let mut folder = Some(Kind::Model.item(self.id));
        if folder.is_some_and(|model| !self.files().is_kept(model)) {
            folder = self.kept_folder(&self.rows(Kind::Modular).await?);
        }
        let Some(folder) = folder else {
            return Ok(None);
        };
        self.files().fetch(folder).await.map_err(Denial::not_now)?;
        self.open_made_file(folder, name).await
    }

    fn files(&self) -> &StoredFiles {
        &self.call.downloader.parts.stored_files
    }

    /// One, or none.
    async fn rows(&self, kind: Kind) -> Result<Vec<RowState>, Denial> {
        let ids = vec![self.id];
        let request = self.call.routes.read_states.send(ReadStates { kind, ids });
        let rows = async { request.await? }.await;
        rows.map_err(|error: QueryError| Denial::not_now(error.in_plain_words()))
    }

    fn kept_folder(&self, rows: &[RowState]) -> Option<Item> {
        let mut folders = rows.iter().flat_map(RowState::folders);
        folders.find(|&folder| self.files().is_kept(folder))
    }

    async fn open_lxfml(&self, name: FileName, since: Instant) -> Result<Option<Content>, Denial> {
        let model = Kind::Model.item(self.id);
        let found = lxfml::for_mirror(self.call.downloader, model, name.wrapping, since).await;
        found.for_mirror()
    }

    /// They are all of one version.
    async fn open_made_files(
        &self,
        folder: Item,
    ) -> Result<Vec<(FileName, Option<Content>)>, Denial> {
        self.files().fetch(folder).await.map_err(Denial::not_now)?;
        let version = self.files().changed_on_disk_at(folder);
        let mut contents = Vec::new();
        for name in FileName::all() {
            contents.push((name, self.open_made_file(folder, name).await?));
        }
        if self.files().is_incomplete(folder) {
            return Err(self.report_damage(folder));
        }
        if version.is_none() || self.files().changed_on_disk_at(folder) != version {
            return Err(Denial::not_now("its files have just been replaced"));
        }
        Ok(contents)
    }

    async fn open_made_file(
        &self,
        folder: Item,
        name: FileName,
    ) -> Result<Option<Content>, Denial> {
        let settings = self.call.downloader.parts.settings.current();
        let stored_name = match name.resource {
            Resource::Mesh => layout::MESH,
            Resource::Physics if settings.make.model.make_physics => layout::PHYSICS,
            Resource::Icon => layout::GAME_ICON,
            Resource::Physics | Resource::Lxfml => return Ok(None),
        };
        match wrappings::open(self.call.downloader, folder, stored_name, name.wrapping).await {
            Ok(content) => Ok(content),
            Err(FileError::Damaged) => Err(self.report_damage(folder)),
            Err(FileError::Unreadable(error)) => Err(Denial::not_now(error)),
        }
    }

    fn report_damage(&self, folder: Item) -> Denial {
        self.call.downloader.parts.use_log.note_damage(folder);
        Denial::not_now("its files are damaged, and are being replaced")
    }
}
