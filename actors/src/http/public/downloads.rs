//! The game client's downloads and the dashboard's `/files`.
//!
//! A client that gets a 408 asks again, while any other error loses it the file. So every doubt is a 408.

use std::io;
use std::path::Path;
use std::time::Duration;

use actix_web::http::header::{ACCESS_CONTROL_ALLOW_ORIGIN, CACHE_CONTROL, CONTENT_TYPE};
use actix_web::{HttpRequest, HttpResponse};
use tokio::sync::oneshot;
use ugc_core::formats::checksum::Checksum;
use ugc_core::formats::{deflate, sd0, source};

use super::routes::{Resource, Wrapping};
use crate::http::content::Content;
use crate::http::{BINARY, Front, TEXT, being_made, media_type, not_found, stored};
use crate::item::{Item, Kind};
use crate::poller::{Availability, LookUp};
use crate::scheduler::{Task, Want};
use crate::shared::Shared;
use crate::storage::layout;

const LOOKUP_PATIENCE: Duration = Duration::from_secs(1);
const LXFML_PATIENCE: Duration = Duration::from_secs(3);

enum Found {
    Content(Content),
    /// The item is stored, but has no such file.
    Lacking,
    BeingMade,
    Absent,
}

pub async fn download(
    front: &Front,
    request: &HttpRequest,
    id: i64,
    resource: Resource,
    wrapping: Wrapping,
) -> HttpResponse {
    let shared = &*front.shared;
    let (name, kinds): (_, &[Kind]) = match resource {
        Resource::Lxfml => ("model.lxfml", &[Kind::Model]),
        Resource::Mesh => (layout::MESH, &[Kind::Model]),
        Resource::Icon => (layout::GAME_ICON, &Kind::ALL),
        Resource::Physics if shared.settings().make.model.make_physics => {
            (layout::PHYSICS, &[Kind::Model])
        }
        Resource::Physics => return not_found(),
    };
    let open = async |folder: &Path| stored::download(front, folder, name, wrapping).await;
    let found = match resource {
        Resource::Lxfml => match lxfml(front, id, wrapping).await {
            // Without the database, a copy that DLU's own server left is better than none.
            Found::BeingMade => open(&shared.layout.folder(Kind::Model.item(id)))
                .await
                .ok()
                .flatten()
                .map_or(Found::BeingMade, Found::Content),
            found => found,
        },
        _ => find(shared, kinds, id, open).await,
    };
    match found {
        Found::Content(content) => {
            let caching = if resource == Resource::Lxfml {
                "public, max-age=60"
            } else {
                "public, max-age=3600"
            };
            content.respond(
                request,
                &[
                    (
                        CONTENT_TYPE,
                        if wrapping == Wrapping::Checksum {
                            TEXT
                        } else {
                            BINARY
                        },
                    ),
                    (CACHE_CONTROL, caching),
                ],
            )
        }
        Found::Lacking
            if resource == Resource::Physics && !shared.board().without_physics.contains(&id) =>
        {
            // A full mailbox loses nothing, since the client asks again.
            let _ = shared.actors().scheduler.try_send(Want(Task::Physics(id)));
            being_made()
        }
        Found::BeingMade => being_made(),
        Found::Lacking | Found::Absent => not_found(),
    }
}

pub async fn file(shared: &Shared, request: &HttpRequest, item: Item, name: &str) -> HttpResponse {
    match find(shared, &[item.kind], item.id, async |folder: &Path| {
        stored::plain(folder, name)
    })
    .await
    {
        Found::Content(content) => content.respond(
            request,
            &[
                (CONTENT_TYPE, media_type(name)),
                (CACHE_CONTROL, "no-cache"),
                (ACCESS_CONTROL_ALLOW_ORIGIN, "*"),
            ],
        ),
        Found::BeingMade => being_made(),
        Found::Lacking | Found::Absent => not_found(),
    }
}

/// Where a row's files may lie, as far as is known without the database.
pub fn folders(shared: &Shared, item: Item) -> impl Iterator<Item = Item> + use<> {
    let combination = (item.kind == Kind::Modular)
        .then(|| shared.builds.combination_of(item.id))
        .flatten();
    combination
        .map(|id| Kind::Modular.item(id))
        .into_iter()
        .chain([item])
}

/// Tries the disk for each kind before it asks the database about any.
async fn find(
    shared: &Shared,
    kinds: &[Kind],
    id: i64,
    open: impl AsyncFn(&Path) -> io::Result<Option<Content>>,
) -> Found {
    let from_folder = async |folder: Item| {
        let path = shared.layout.folder(folder);
        let mut opened = open(&path).await;
        if matches!(opened, Ok(None)) {
            // The folder may have arrived, or gone, just after the first try.
            if !shared.layout.is_stored(folder) {
                return None;
            }
            opened = open(&path).await;
        }
        Some(match opened {
            Ok(Some(content)) => {
                shared.note_use(folder);
                Found::Content(content)
            }
            Ok(None) if shared.layout.is_stored(folder) => Found::Lacking,
            Ok(None) => Found::BeingMade,
            Err(error) => {
                tracing::debug!("cannot read the files of {folder}: {error}");
                Found::BeingMade
            }
        })
    };
    for folder in kinds.iter().flat_map(|kind| folders(shared, kind.item(id))) {
        if let Some(found) = from_folder(folder).await {
            return found;
        }
    }
    for kind in kinds {
        match look_up(shared, kind.item(id)).await {
            Availability::Stored(folder) => {
                return from_folder(folder).await.unwrap_or(Found::BeingMade);
            }
            Availability::BeingMade => return Found::BeingMade,
            Availability::Absent => {}
        }
    }
    Found::Absent
}

async fn look_up(shared: &Shared, item: Item) -> Availability {
    let (answer, answered) = oneshot::channel();
    let _ = shared.actors().poller.try_send(LookUp { item, answer });
    tokio::time::timeout(LOOKUP_PATIENCE, answered)
        .await
        .ok()
        .and_then(Result::ok)
        .unwrap_or(Availability::BeingMade)
}

/// The row's LXFML, inflated and otherwise byte for byte: worlds work its checksum out for themselves.
async fn lxfml(front: &Front, id: i64, wrapping: Wrapping) -> Found {
    /// Each turn lasts at least this long, which bounds the queries that a flood can cause.
    const SHORTEST_TURN: Duration = Duration::from_millis(10);
    let Some(turn) = front.conversion_turn().await else {
        return Found::BeingMade;
    };
    let (turn_ends, limit) = (
        tokio::time::Instant::now() + SHORTEST_TURN,
        front.shared.settings().make.limits.max_lxfml_bytes(),
    );
    let convert = move |blob: Vec<u8>| {
        let text = source::unwrap(&blob, limit).ok().filter(|text| {
            ugc_core::formats::text::decode(text)
                .trim_start()
                .starts_with('<')
        })?;
        let checksum = Checksum::of(&text);
        let body = match wrapping {
            Wrapping::Gzip => deflate::gzip_now(&text).bytes,
            Wrapping::Checksum => checksum.to_xml().into_bytes(),
            Wrapping::Sd0 => sd0::write(&text),
        };
        Some(Content::memory(body, Some(&checksum.md5)))
    };
    let found = match front
        .shared
        .query(LXFML_PATIENCE, async move |db| {
            db.source(Kind::Model.item(id)).await
        })
        .await
    {
        Ok(Some(blob)) => actix_web::web::block(move || convert(blob))
            .await
            .map_or(Found::BeingMade, |content| {
                content.map_or(Found::Absent, Found::Content)
            }),
        Ok(None) => Found::Absent,
        Err(_) => Found::BeingMade,
    };
    actix::spawn(async move {
        tokio::time::sleep_until(turn_ends).await;
        drop(turn);
    });
    found
}
