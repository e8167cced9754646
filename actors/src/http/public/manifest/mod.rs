//! The content manifest's routes. They are behind a key, since they list private models too. Nothing
//! here has an item made.

mod listing;
mod tree;

use actix::Recipient;
use actix_web::http::header::{RETRY_AFTER, WWW_AUTHENTICATE};
use actix_web::{HttpRequest, HttpResponse};

use self::listing::Lister;
use self::tree::Trees;
use super::downloads::{Downloader, Found, not_found};
use crate::content_manifest::{Bucket, FileName, Listing, ROOT_PATH, Root};
use crate::http::content::{Content, ContentHeaders};
use crate::http::response::{self, BINARY, TEXT, bearer_token};
use crate::item::parse_id;
use crate::poller::{ReadAllRows, ReadStates};
use crate::storage::ListVersions;

/// No cache between us and a mirror may keep what needs a key.
const CACHE_CONTROL: &str = "private, no-store";

/// What the routes are given, beside the parts of the downloads.
pub struct ManifestRoutes {
    pub trees: Trees,
    // To the DbPoller.
    pub read_all_rows: Recipient<ReadAllRows>,
    pub read_states: Recipient<ReadStates>,
    // To Storage.
    pub list_versions: Recipient<ListVersions>,
}

enum Denial {
    NoSuchThing,
    /// With the reason, for the mirror to print.
    NotNow(String),
}

impl Denial {
    fn not_now(reason: impl ToString) -> Self {
        Self::NotNow(reason.to_string())
    }
}

#[derive(Clone, Copy)]
struct Call<'a> {
    routes: &'a ManifestRoutes,
    downloader: Downloader<'a>,
    request: &'a HttpRequest,
}

impl ManifestRoutes {
    pub(super) async fn answer(
        &self,
        downloader: Downloader<'_>,
        request: &HttpRequest,
    ) -> HttpResponse {
        let settings = downloader.parts.settings.current();
        if !settings.live.manifest_key.matches(bearer_token(request)) {
            return HttpResponse::Unauthorized()
                .insert_header((WWW_AUTHENTICATE, "Bearer"))
                .content_type(TEXT)
                .body("Send manifest_key as a bearer token");
        }
        let call = Call {
            routes: self,
            downloader,
            request,
        };
        match route(call).await {
            Ok(response) => response,
            Err(Denial::NoSuchThing) => not_found(),
            Err(Denial::NotNow(reason)) => HttpResponse::ServiceUnavailable()
                .insert_header((RETRY_AFTER, "1"))
                .content_type(TEXT)
                .body(reason),
        }
    }
}

async fn route(call: Call<'_>) -> Result<HttpResponse, Denial> {
    let path = call.request.uri().path().strip_prefix(ROOT_PATH);
    let segments: Vec<&str> = path.ok_or(Denial::NoSuchThing)?.splitn(5, '/').collect();
    let unblocked_id = |text| {
        let id = parse_id(text);
        let files = &call.downloader.parts.stored_files;
        id.filter(|&id| !files.is_blocked(id))
            .ok_or(Denial::NoSuchThing)
    };
    match segments[..] {
        [""] => root(call).await,
        ["", "buckets", number] => {
            bucket(call, number.parse().map_err(|_| Denial::NoSuchThing)?).await
        }
        ["", "items", id] => item(call, unblocked_id(id)?).await,
        ["", "items", id, name] => {
            let name = FileName::parse(name).ok_or(Denial::NoSuchThing)?;
            file(call, unblocked_id(id)?, name).await
        }
        _ => Err(Denial::NoSuchThing),
    }
}

/// The root of the content manifest
#[utoipa::path(
    get,
    path = "/manifest/v1",
    tag = "manifest",
    security(("manifest_key" = [])),
    responses(
        (status = OK, description = "Its `ETag` is its SHA-256", body = Root),
        (status = NOT_MODIFIED, description = "Nothing has changed"),
        (status = UNAUTHORIZED, description = "The key is wrong"),
        (status = SERVICE_UNAVAILABLE, description = "Why it is not known now", body = String),
    )
)]
async fn root(call: Call<'_>) -> Result<HttpResponse, Denial> {
    let tree = tree::fresh(call).await?;
    let content = Content::memory(tree.root.clone()).tagged_with(tree.digest.to_string());
    Ok(content.respond(call.request, headers(response::media_type(".json"))))
}

/// A bucket, as of the last root that anybody asked for
#[utoipa::path(
    get,
    path = "/manifest/v1/buckets/{number}",
    tag = "manifest",
    security(("manifest_key" = [])),
    params(("number" = u16, Path)),
    responses(
        (status = OK, description = "Its items", body = Bucket),
        (status = NOT_FOUND, description = "It is empty"),
    )
)]
async fn bucket(call: Call<'_>, number: u16) -> Result<HttpResponse, Denial> {
    let tree = tree::last(call).await?;
    let document = tree.buckets.get(&number).ok_or(Denial::NoSuchThing)?;
    let content = Content::memory(document.clone());
    Ok(content.respond(call.request, headers(response::media_type(".json"))))
}

/// The downloads that an id has now
#[utoipa::path(
    get,
    path = "/manifest/v1/items/{id}",
    operation_id = "manifest_item",
    tag = "manifest",
    security(("manifest_key" = [])),
    params(("id" = String, Path)),
    responses(
        (status = OK, description = "Its files, of which there may be none", body = Listing),
        (status = NOT_FOUND, description = "The model is blocked"),
        (status = SERVICE_UNAVAILABLE, description = "Why they are not known now", body = String),
    )
)]
async fn item(call: Call<'_>, id: i64) -> Result<HttpResponse, Denial> {
    Ok(response::json(&Lister { call, id }.list().await?))
}

/// One of an item's files
#[utoipa::path(
    get,
    path = "/manifest/v1/items/{id}/{name}",
    operation_id = "manifest_file",
    tag = "manifest",
    security(("manifest_key" = [])),
    params(("id" = String, Path), ("name" = String, Path)),
    responses(
        (status = OK, description = "The file", content_type = "application/octet-stream"),
        (status = NOT_FOUND, description = "The item has no such file now"),
        (status = SERVICE_UNAVAILABLE, description = "Why it cannot be sent now", body = String),
    )
)]
async fn file(call: Call<'_>, id: i64, name: FileName) -> Result<HttpResponse, Denial> {
    let content = Lister { call, id }.open(name).await?;
    let content = content.ok_or(Denial::NoSuchThing)?;
    Ok(content.respond(call.request, headers(BINARY)))
}

fn headers(media_type: &'static str) -> ContentHeaders {
    ContentHeaders {
        media_type,
        cache_control: CACHE_CONTROL,
    }
}

impl Found {
    fn for_mirror(self) -> Result<Option<Content>, Denial> {
        match self {
            Self::Content(content) => Ok(Some(content)),
            Self::Lacking | Self::Absent => Ok(None),
            Self::NotYet => Err(Denial::not_now("its row cannot be read now")),
        }
    }
}
