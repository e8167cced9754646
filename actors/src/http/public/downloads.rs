//! The game client's downloads, and the dashboard's `/files`.
//!
//! A client that gets a 408 asks again, while any other error loses it the file. So every doubt is
//! a 408.

use std::sync::Arc;
use std::time::Duration;

use actix::Recipient;
use actix_web::http::header::RETRY_AFTER;
use actix_web::{HttpRequest, HttpResponse};
use tokio::sync::{oneshot, watch};
use tokio::time::timeout;

use super::conversions::Conversions;
use super::monitoring::allow_any_origin;
use super::routes::{Download, Resource, Wrapping};
use super::{lxfml, wrappings};
use crate::http::content::{Content, ContentHeaders};
use crate::http::decoding::DecodingTurns;
use crate::http::response::{BINARY, TEXT};
use crate::http::stored;
use crate::item::{Item, Kind};
use crate::messages::{ClientAddress, Task, Want};
use crate::poller::{Availability, Bakers, LookUp, ReadSource};
use crate::scheduler::ModelsWithoutPhysics;
use crate::settings::SettingsReceiver;
use crate::storage::{FileError, StoredFiles, UseLog, layout};

const LOOKUP_TIMEOUT: Duration = Duration::from_secs(1);
/// A fetch that takes longer goes on, and the client finds its result when it asks again.
const FETCH_TIMEOUT: Duration = Duration::from_secs(2);
const RETRY_AFTER_SECONDS: &str = "5";

/// What the downloads are given. A stored file needs none of the recipients.
pub struct Downloads {
    pub settings: SettingsReceiver,
    pub stored_files: StoredFiles,
    pub use_log: UseLog,
    pub models_without_physics: ModelsWithoutPhysics,
    pub bakers: watch::Receiver<Bakers>,
    pub conversions: Conversions,
    pub decoding_turns: DecodingTurns,
    pub look_up: Recipient<LookUp>,
    pub read_source: Recipient<ReadSource>,
    pub want: Recipient<Want>,
}

/// The downloads, on behalf of one client.
#[derive(Clone, Copy)]
pub struct Downloader<'a> {
    pub parts: &'a Arc<Downloads>,
    pub address: ClientAddress,
}

pub(super) enum Found {
    Content(Content),
    /// The item is stored, but has no such file.
    Lacking,
    /// It is being made, or nothing is known of it for now.
    NotYet,
    Absent,
}

/// A file of an item's folder, and the form in which it is wanted.
#[derive(Clone, Copy)]
enum StoredFile {
    Plain(&'static str),
    Wrapped(&'static str, Wrapping),
}

pub async fn download(
    downloader: Downloader<'_>,
    request: &HttpRequest,
    download: Download,
) -> HttpResponse {
    if downloader.parts.stored_files.is_blocked(download.id) {
        return not_found();
    }
    let wrapping = download.wrapping;
    let model = Kind::Model.item(download.id);
    let found = match download.resource {
        Resource::Lxfml => downloader.find_lxfml(model, wrapping).await,
        Resource::Physics => downloader.find_physics(model, wrapping).await,
        Resource::Mesh => {
            let file = StoredFile::Wrapped(layout::MESH, wrapping);
            downloader.find(&[model], file).await
        }
        Resource::Icon => {
            // The path does not say which kind of item the icon is of.
            let rows = [model, Kind::Modular.item(download.id)];
            let file = StoredFile::Wrapped(layout::GAME_ICON, wrapping);
            downloader.find(&rows, file).await
        }
    };
    match found {
        Found::Content(content) => content.respond(request, headers_of(download)),
        Found::NotYet => ask_again(),
        Found::Lacking | Found::Absent => not_found(),
    }
}

fn headers_of(download: Download) -> ContentHeaders {
    ContentHeaders {
        media_type: match download.wrapping {
            Wrapping::Checksum => TEXT,
            Wrapping::Gzip | Wrapping::Sd0 => BINARY,
        },
        cache_control: match download.resource {
            Resource::Lxfml => "public, max-age=60",
            Resource::Mesh | Resource::Physics | Resource::Icon => "public, max-age=3600",
        },
    }
}

/// A stored file, for the dashboard
///
/// An item that is pending or evicted goes to the front of the queue. `stats.json` is a `Stats`,
/// and `combo.json` a `CombinationFile`.
#[utoipa::path(
    get,
    path = "/files/{kind}/{id}/{file}",
    tag = "dashboard",
    params(
        ("kind" = Kind, Path),
        ("id" = String, Path),
        ("file" = inline(stored::ShownFile), Path),
    ),
    responses(
        (status = OK, description = "The file", content_type = "*/*"),
        (status = NOT_FOUND, description = "There is no such file and none will be made, or the model is blocked"),
        (status = REQUEST_TIMEOUT, description = "It is being made; ask again"),
    )
)]
pub async fn file(
    downloader: Downloader<'_>,
    request: &HttpRequest,
    row: Item,
    name: &'static str,
) -> HttpResponse {
    if row.kind == Kind::Model && downloader.parts.stored_files.is_blocked(row.id) {
        return not_found();
    }
    match downloader.find(&[row], StoredFile::Plain(name)).await {
        Found::Content(content) => {
            let mut response = content.respond(request, ContentHeaders::revalidated(name));
            allow_any_origin(&mut response);
            response
        }
        Found::NotYet => ask_again(),
        Found::Lacking | Found::Absent => not_found(),
    }
}

impl Downloader<'_> {
    async fn find_lxfml(&self, model: Item, wrapping: Wrapping) -> Found {
        let found = lxfml::from_row(*self, model, wrapping).await;
        // Without the database, a copy that DLU's own server left is better than none.
        let left_over = StoredFile::Wrapped(layout::LXFML, wrapping);
        if matches!(found, Found::NotYet)
            && let Ok(Some(content)) = self.open(model, left_over).await
        {
            return Found::Content(content);
        }
        found
    }

    /// A model that was made without a physics file gets one when it is first asked for.
    async fn find_physics(&self, model: Item, wrapping: Wrapping) -> Found {
        if !self.parts.settings.current().make.model.make_physics {
            return Found::Absent;
        }
        let file = StoredFile::Wrapped(layout::PHYSICS, wrapping);
        let found = self.find(&[model], file).await;
        if !matches!(found, Found::Lacking) {
            return found;
        }
        let has_failed_here = self
            .parts
            .models_without_physics
            .borrow()
            .contains(&model.id);
        let has_failed_elsewhere = self
            .parts
            .bakers
            .borrow()
            .without_physics
            .contains(&model.id);
        if has_failed_here || has_failed_elsewhere {
            return Found::Absent;
        }
        // A full mailbox loses nothing, since the client asks again.
        let _ = self.parts.want.try_send(Want {
            task: Task::Physics(model.id),
            owner: None,
            address: Some(self.address),
        });
        Found::NotYet
    }

    /// Tries the disk and the object store for each of the rows before it asks the database about any.
    async fn find(&self, rows: &[Item], file: StoredFile) -> Found {
        for &row in rows {
            for folder in self.parts.stored_files.folders_of(row) {
                if let Some(found) = self.find_or_fetch(row, folder, file).await {
                    return found;
                }
            }
        }
        for &row in rows {
            let is_damaged = false;
            match self.look_up(row, is_damaged).await {
                Availability::Stored { folder } => {
                    let found = self.find_or_fetch(row, folder, file).await;
                    return found.unwrap_or(Found::NotYet);
                }
                Availability::BeingMade => return Found::NotYet,
                Availability::Absent => {}
            }
        }
        Found::Absent
    }

    /// `None` if the folder is neither here nor in the object store.
    async fn find_or_fetch(&self, row: Item, folder: Item, file: StoredFile) -> Option<Found> {
        let files = &self.parts.stored_files;
        let found = self.find_in_folder(row, folder, file).await;
        if found.is_some() || !files.is_in_store(folder) {
            return found;
        }
        // Boxed, so that its large future does not weigh on every download.
        let fetch_and_find = Box::pin(async {
            timeout(FETCH_TIMEOUT, files.fetch(folder))
                .await
                .ok()?
                .ok()?;
            self.find_in_folder(row, folder, file).await
        });
        Some(fetch_and_find.await.unwrap_or(Found::NotYet))
    }

    /// `None` if the folder is not in the output folder.
    async fn find_in_folder(&self, row: Item, folder: Item, file: StoredFile) -> Option<Found> {
        let files = &self.parts.stored_files;
        let mut opened = self.open(folder, file).await;
        let mut seems_damaged = false;
        if matches!(opened, Ok(None) | Err(FileError::Damaged)) {
            if !files.is_stored(folder) && opened.is_ok() {
                self.mention_if_incomplete(folder);
                return None;
            }
            // The folder may be swapped at any moment. So a file counts as lacking only if it is
            // not there both before and after the folder was seen to be complete.
            seems_damaged = opened.is_err() || files.is_incomplete(folder);
            opened = self.open(folder, file).await;
        }
        let found = match opened {
            Ok(Some(content)) => {
                self.parts.use_log.note_use(folder);
                Found::Content(content)
            }
            // It has just been evicted.
            Ok(None) if !files.is_stored(folder) => Found::NotYet,
            Ok(None) if !seems_damaged => Found::Lacking,
            Ok(None) | Err(FileError::Damaged) => self.report_damage(row, folder).await,
            Err(FileError::Unreadable(error)) => {
                tracing::debug!("cannot read the files of {folder}: {error}");
                Found::NotYet
            }
        };
        Some(found)
    }

    /// A folder without its icon is made again like an evicted one, but it counts as damaged.
    fn mention_if_incomplete(&self, folder: Item) {
        if self.parts.stored_files.is_incomplete(folder) {
            self.parts.use_log.note_damage(folder);
        }
    }

    async fn report_damage(&self, row: Item, folder: Item) -> Found {
        self.parts.use_log.note_damage(folder);
        let is_damaged = true;
        match self.look_up(row, is_damaged).await {
            Availability::Absent => Found::Absent,
            Availability::BeingMade | Availability::Stored { .. } => Found::NotYet,
        }
    }

    async fn open(&self, folder: Item, file: StoredFile) -> Result<Option<Content>, FileError> {
        match file {
            StoredFile::Plain(name) => {
                let turns = &self.parts.decoding_turns;
                stored::open_plain(&self.parts.stored_files, turns, folder, name)
            }
            StoredFile::Wrapped(name, wrapping) => {
                wrappings::open(*self, folder, name, wrapping).await
            }
        }
    }

    async fn look_up(&self, item: Item, is_damaged: bool) -> Availability {
        let (answer, answered) = oneshot::channel();
        let request = LookUp {
            item,
            address: self.address,
            is_damaged,
            answer,
        };
        if self.parts.look_up.try_send(request).is_ok()
            && let Ok(Ok(availability)) = timeout(LOOKUP_TIMEOUT, answered).await
        {
            return availability;
        }
        Availability::BeingMade
    }
}

pub fn not_found() -> HttpResponse {
    HttpResponse::NotFound()
        .content_type(TEXT)
        .body("Not Found")
}

pub fn ask_again() -> HttpResponse {
    HttpResponse::RequestTimeout()
        .content_type(TEXT)
        .insert_header((RETRY_AFTER, RETRY_AFTER_SECONDS))
        .body("Being made")
}
