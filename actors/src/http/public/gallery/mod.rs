//! The gallery: public, approved properties, for anybody to look at.
//!
//! It is served from a snapshot and from stored files. No answer waits for a query, a visitor has
//! no model made, and all that is sent, converted or drawn is paid from a budget. No answer holds
//! the id of a model or the name of an account.

mod budget;
mod meshes;
mod pages;
mod paths;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use actix::Recipient;
use actix_web::http::StatusCode;
use actix_web::http::header::{self, HeaderValue};
use actix_web::{HttpRequest, HttpResponse};
use tokio::sync::watch;

use self::budget::Budget;
use self::meshes::Converter;
use self::pages::Tile;
use self::paths::GalleryPath;
use super::body_bytes;
use crate::http::assets::{self, CONTENT_SECURITY_POLICY};
use crate::http::content::ContentHeaders;
use crate::http::{response, scene};
use crate::item::Folder;
use crate::messages::{ClientAddress, Task, WantForProperties};
use crate::platform::machine::MIB;
use crate::poller::{Exhibit, Showcase};
use crate::settings::SettingsReceiver;
use crate::storage::{StoredFiles, UseLog};

const TILES_PER_PAGE: usize = 24;
// What the budget is charged beside the bytes that are sent.
const COST_OF_A_REQUEST: u64 = 32 << 10;
const COST_OF_A_PICTURE: u64 = 4 * MIB;

/// What the gallery is given.
pub struct Gallery {
    pub settings: SettingsReceiver,
    pub showcase: watch::Receiver<Showcase>,
    pub stored_files: StoredFiles,
    pub use_log: UseLog,
    pub budget: Mutex<Budget>,
    pub converter: Converter,
    pub want_for_properties: Recipient<WantForProperties>,
}

/// Why a visitor does not get what was asked for.
enum Denial {
    /// A property that is not shown cannot be told from one that does not exist.
    NotFound,
    /// The database has not confirmed the snapshot in time.
    Unconfirmed,
    Busy {
        seconds: u64,
    },
}

/// One request.
#[derive(Clone, Copy)]
struct Visit<'a> {
    gallery: &'a Gallery,
    request: &'a HttpRequest,
    address: ClientAddress,
}

impl Gallery {
    pub async fn answer(&self, request: &HttpRequest, address: ClientAddress) -> HttpResponse {
        let visit = Visit {
            gallery: self,
            request,
            address,
        };
        let mut response = visit.answer().await.unwrap_or_else(|denial| denial.page());
        for (name, value) in [
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ] {
            response
                .headers_mut()
                .insert(name, HeaderValue::from_static(value));
        }
        response
    }

    /// Those that `is_wanted`, of all that may be shown at this moment.
    fn exhibits(&self, is_wanted: impl Fn(&Exhibit) -> bool) -> Result<Vec<Exhibit>, Denial> {
        let showcase = self.showcase.borrow();
        let exhibits = showcase
            .exhibits(Instant::now())
            .ok_or(Denial::Unconfirmed)?;
        let block_list = self.stored_files.block_list();
        let blocks = block_list.borrow();
        let is_blocked = |id: &i64| blocks.get(id).is_some_and(|block| block.is_blocked);
        let is_shown = |exhibit: &&Exhibit| {
            is_wanted(exhibit) && !exhibit.furnishing.model_ids.iter().any(is_blocked)
        };
        Ok(exhibits.iter().filter(is_shown).cloned().collect())
    }

    fn exhibit(&self, id: i64) -> Result<Exhibit, Denial> {
        self.exhibits(|exhibit| exhibit.id == id)?
            .pop()
            .ok_or(Denial::NotFound)
    }

    /// A picture of earlier contents may show what was never approved.
    fn has_picture_of(&self, exhibit: &Exhibit) -> bool {
        let recipe = self.stored_files.recipes(Folder::Picture(exhibit.id)).icon;
        recipe.is_some_and(|recipe| exhibit.furnishing.sums.is_shown_by(&recipe))
    }

    fn budget(&self) -> MutexGuard<'_, Budget> {
        self.budget.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Visit<'_> {
    async fn answer(self) -> Result<HttpResponse, Denial> {
        self.check_budget()?;
        self.pay(COST_OF_A_REQUEST);
        let response = match GalleryPath::parse(self.request.uri()).ok_or(Denial::NotFound)? {
            GalleryPath::Moved { to } => HttpResponse::PermanentRedirect()
                .insert_header((header::LOCATION, to))
                .finish(),
            GalleryPath::List { page } => self.list(page)?,
            GalleryPath::Asset { name } => {
                assets::respond(self.request, name).map_err(|_| Denial::NotFound)?
            }
            GalleryPath::Property { id } => self.property(id)?,
            GalleryPath::Scenery { id, name } => self.scenery(id, name).await?,
            // These two pay while it is their turn, so that those in line see the cost.
            GalleryPath::Scene { id } => return self.scene(id).await,
            GalleryPath::Mesh { id, index, level } => return self.mesh(id, index, level).await,
        };
        self.pay(body_bytes(&response));
        Ok(response)
    }

    fn check_budget(self) -> Result<(), Denial> {
        match self.gallery.budget().wait_for(self.address, Instant::now()) {
            Some(wait) => Err(Denial::Busy {
                seconds: wait.as_secs() + 1,
            }),
            None => Ok(()),
        }
    }

    fn pay(self, bytes: u64) {
        let rate = self.gallery.settings.current().live.gallery_mb_per_minute * MIB;
        self.gallery
            .budget()
            .pay(self.address, bytes, rate, Instant::now());
    }

    /// `page` counts from 1.
    fn list(self, page: usize) -> Result<HttpResponse, Denial> {
        let exhibits = self.gallery.exhibits(|_| true)?;
        let pages = exhibits.len().div_ceil(TILES_PER_PAGE).max(1);
        if !(1..=pages).contains(&page) {
            return Err(Denial::NotFound);
        }
        let shown = exhibits.into_iter().skip((page - 1) * TILES_PER_PAGE);
        let tiles = self.tiles_of(shown.take(TILES_PER_PAGE));
        Ok(html(
            StatusCode::OK,
            pages::list(&tiles, page, pages, &self.base_url()),
        ))
    }

    fn property(self, id: i64) -> Result<HttpResponse, Denial> {
        let tiles = self.tiles_of([self.gallery.exhibit(id)?]);
        Ok(html(
            StatusCode::OK,
            pages::property(&tiles[0], &self.base_url()),
        ))
    }

    /// One picture that is missing is drawn, from stored meshes and after all other work. Chance
    /// picks it, so that one which always fails does not hold the others up.
    fn tiles_of(self, exhibits: impl IntoIterator<Item = Exhibit>) -> Vec<Tile> {
        let tile = |exhibit: Exhibit| Tile {
            has_picture: self.gallery.has_picture_of(&exhibit),
            exhibit,
        };
        let tiles: Vec<Tile> = exhibits.into_iter().map(tile).collect();
        let missing: Vec<&Tile> = tiles.iter().filter(|tile| !tile.has_picture).collect();
        if !missing.is_empty() {
            let tile = missing[getrandom::u32().unwrap_or(0) as usize % missing.len()];
            self.pay(COST_OF_A_PICTURE);
            // A full mailbox loses nothing, since the next visit asks again.
            let _ = self
                .gallery
                .want_for_properties
                .try_send(WantForProperties {
                    tasks: vec![Task::Picture(tile.exhibit.id)],
                    is_looked_at: false,
                });
        }
        tiles
    }

    async fn scenery(self, id: i64, name: &str) -> Result<HttpResponse, Denial> {
        let gallery = self.gallery;
        let exhibit = gallery.exhibit(id)?;
        let folder = Folder::Picture(id);
        self.fetch(folder, COST_OF_A_REQUEST).await?;
        let shows_approved = || {
            let recipe = gallery.stored_files.recipes_on_disk(folder).icon;
            recipe.is_some_and(|recipe| exhibit.furnishing.sums.is_shown_by(&recipe))
        };
        // Before and after, since the folder may be swapped at any moment.
        let is_allowed = || name != scene::PICTURE || shows_approved();
        let was_allowed = is_allowed();
        let content = scene::open_scenery(&gallery.stored_files, &gallery.use_log, id, name);
        let content = content.filter(|_| was_allowed && is_allowed());
        let response = content
            .ok_or(Denial::NotFound)?
            .respond(self.request, ContentHeaders::revalidated(name));
        gallery.use_log.note_use(folder);
        Ok(response)
    }

    /// From the object store, if the folder is only there. That is charged `cost` beforehand, so that
    /// a visitor who hangs up pays too.
    async fn fetch(self, folder: Folder, cost: u64) -> Result<(), Denial> {
        let files = &self.gallery.stored_files;
        if files.is_in_store(folder) && !files.is_stored(folder) {
            self.pay(cost);
        }
        files.fetch(folder).await.map_err(|_| Denial::Unconfirmed)
    }

    /// With a slash at its end. Open Graph takes no relative address.
    fn base_url(self) -> String {
        let settings = self.gallery.settings.current();
        let configured = settings.live.gallery_url.trim_end_matches('/');
        if !configured.is_empty() {
            return format!("{configured}/");
        }
        // A visitor who lies about these misleads only itself, since no page is cached.
        let connection = self.request.connection_info();
        format!("{}://{}/gallery/", connection.scheme(), connection.host())
    }
}

impl Denial {
    fn page(self) -> HttpResponse {
        const SECONDS_UNTIL_CONFIRMED: u64 = 5;
        let (status, text, seconds) = match self {
            Self::NotFound => (StatusCode::NOT_FOUND, "There is nothing to see here.", None),
            Self::Unconfirmed => (
                StatusCode::SERVICE_UNAVAILABLE,
                "The gallery is closed for a moment. Try again soon.",
                Some(SECONDS_UNTIL_CONFIRMED),
            ),
            Self::Busy { seconds } => (
                StatusCode::TOO_MANY_REQUESTS,
                "The gallery is busy. Try again in a minute.",
                Some(seconds),
            ),
        };
        let mut response = html(status, pages::denial(text));
        if let Some(seconds) = seconds {
            response
                .headers_mut()
                .insert(header::RETRY_AFTER, seconds.into());
        }
        response
    }
}

fn html(status: StatusCode, page: maud::Markup) -> HttpResponse {
    response::uncached(status, response::media_type(".html")).body(page.into_string())
}
