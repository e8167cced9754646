//! The web console, on a port of its own: its pages, and the JSON API that they call. Looking at an
//! item here never has it made, and never counts as a use of it. Looking at a property has its
//! picture and its prebuilt models made.

mod blocks;
mod files;
mod guard;
mod icon_trial;
mod in_memory;
mod item;
mod items;
mod machines;
mod meshes;
mod overview;
mod properties;
mod queue;
mod remake;
mod sessions;
mod settings;
mod survey;
mod weights;
mod zones;

use std::io;
use std::sync::Arc;

use actix::Recipient;
use actix_web::dev::Server;
use actix_web::error::JsonPayloadError;
use actix_web::http::header;
use actix_web::middleware::{DefaultHeaders, NormalizePath, from_fn};
use actix_web::{App, HttpResponse, HttpServer, Route, web};
use utoipa::OpenApi;

pub(super) use sessions::SESSION_COOKIE;

use self::guard::Guard;
use self::in_memory::AnswersInMemory;
use self::properties::export::ExportTurns;
use self::survey::Surveys;
use super::Port;
use super::assets::{self, CONTENT_SECURITY_POLICY};
use super::decoding::DecodingTurns;
use super::response::Refusal;
use super::zones::{self as zone_api, ZoneApi};
use crate::messages::{PollSoon, ReloadSettings, Want, WantForProperties};
use crate::poller::{
    GiveVerdict, ListRedraws, ListRows, MeasureSource, ReadAllRows, ReadContents,
    ReadDashboardValues, ReadHeaviestModels, ReadIconPresets, ReadPage, ReadPlacings,
    ReadProperties, ReadRecordedWeight, ReadSource, ReadVerdicts, RequestRedraws, Reset,
    WeighBacklog,
};
use crate::scheduler::ShowView;
use crate::settings::SettingsReceiver;
use crate::status::StatusReader;
use crate::storage::{SetBlock, StoredFiles, UseLog};
use crate::zones::Publisher;

const MAX_CONNECTIONS: usize = 64;
const MAX_BODY_KIB: usize = 4;

#[derive(OpenApi)]
#[openapi(
    info(
        title = "UGC server console",
        version = "1",
        description = "Requests from other web pages are refused. A key is needed only when \
                       console_key is set."
    ),
    servers((url = "/")),
    security((), ("key" = []), ("session" = [])),
    paths(
        overview::overview,
        survey::outdated,
        settings::settings,
        settings::reload,
        items::list,
        item::details,
        files::stored_file,
        files::lxfml,
        meshes::glb,
        icon_trial::parameters,
        icon_trial::preview,
        remake::remake,
        blocks::set,
        blocks::list,
        properties::list::list,
        properties::details::details,
        properties::files::file,
        properties::files::prebuilt,
        properties::review::give_verdict,
        properties::export::of_property,
        properties::export::of_player,
        properties::placements::of_model,
        weights::heaviest,
        zones::list,
        zones::details,
        zones::difference,
        zones::map,
        zones::changes::upload,
        zones::changes::change,
        guard::log_in,
        guard::log_out,
    )
)]
pub(super) struct ConsoleApi;

/// What the console is given.
pub struct Console {
    pub settings: SettingsReceiver,
    pub status: StatusReader,
    pub stored_files: StoredFiles,
    pub use_log: UseLog,
    pub answers_in_memory: AnswersInMemory,
    pub decoding_turns: DecodingTurns,
    pub surveys: Surveys,
    pub export_turns: ExportTurns,
    pub zones: Arc<Publisher>,
    // To the DbPoller.
    pub list_rows: Recipient<ListRows>,
    pub read_page: Recipient<ReadPage>,
    pub read_all_rows: Recipient<ReadAllRows>,
    pub measure_source: Recipient<MeasureSource>,
    pub read_source: Recipient<ReadSource>,
    pub read_icon_presets: Recipient<ReadIconPresets>,
    pub read_dashboard_values: Recipient<ReadDashboardValues>,
    pub weigh_backlog: Recipient<WeighBacklog>,
    pub reset: Recipient<Reset>,
    pub request_redraws: Recipient<RequestRedraws>,
    pub list_redraws: Recipient<ListRedraws>,
    pub read_properties: Recipient<ReadProperties>,
    pub read_contents: Recipient<ReadContents>,
    pub read_verdicts: Recipient<ReadVerdicts>,
    pub give_verdict: Recipient<GiveVerdict>,
    pub read_placings: Recipient<ReadPlacings>,
    pub read_recorded_weight: Recipient<ReadRecordedWeight>,
    pub read_heaviest_models: Recipient<ReadHeaviestModels>,
    // To Storage.
    pub set_block: Recipient<SetBlock>,
    // To the Scheduler.
    pub want_for_properties: Recipient<WantForProperties>,
    pub show_view: Recipient<ShowView>,
    pub want: Recipient<Want>,
    pub poll_soon: Recipient<PollSoon>,
    // To the SettingsKeeper.
    pub reload_settings: Recipient<ReloadSettings>,
}

pub(super) fn server(port: Port, console: Console) -> io::Result<Server> {
    let guard = web::Data::new(Guard::new(console.settings.clone()));
    let zone_api = web::Data::new(ZoneApi::new(
        console.zones.clone(),
        console.settings.clone(),
    ));
    let console = web::Data::new(console);
    // The middleware named last sees a request first.
    let new_app = move || {
        App::new()
            .app_data(console.clone())
            .app_data(guard.clone())
            .app_data(zone_api.clone())
            .configure(refuse_what_does_not_parse)
            .configure(routes)
            .default_service(web::to(no_such_thing))
            .wrap(from_fn(guard::refuse_other_origins))
            .wrap(NormalizePath::trim())
            .wrap(common_headers(console.zones.is_on()))
    };
    let server = HttpServer::new(new_app)
        .workers(1)
        .max_connections(MAX_CONNECTIONS)
        .tcp_nodelay(true)
        // So that the work for a page that was left ends with its connection.
        .h1_allow_half_closed(false)
        .shutdown_timeout(0)
        .disable_signals();
    Ok(server.listen(port.listener)?.run())
}

fn routes(config: &mut web::ServiceConfig) {
    let item = "/items/{kind}/{id}";
    let behind_the_key = web::scope("")
        .route("/overview", read().to(overview::overview))
        .route("/outdated", read().to(survey::outdated))
        .route("/settings", read().to(settings::settings))
        .route("/reload", web::post().to(settings::reload))
        .route("/items", read().to(items::list))
        .route(item, read().to(item::details))
        .route(&format!("{item}/model.glb"), read().to(meshes::glb))
        .route(
            &format!("{item}/icon-parameters"),
            read().to(icon_trial::parameters),
        )
        .route(
            &format!("{item}/preview.png"),
            read().to(icon_trial::preview),
        )
        .route(&format!("{item}/model.lxfml"), read().to(files::lxfml))
        .route(
            &format!("{item}/placements"),
            read().to(properties::placements::of_model),
        )
        .route(&format!("{item}/block"), web::post().to(blocks::set))
        .route(&format!("{item}/{{file}}"), read().to(files::stored_file))
        .route("/remake", web::post().to(remake::remake))
        .route("/blocks", read().to(blocks::list))
        .route("/weights", read().to(weights::heaviest))
        .configure(properties::routes)
        .configure(zones::routes)
        .default_service(web::to(no_such_thing))
        .wrap(from_fn(guard::require_key));
    let api = web::scope("/api")
        .route("/openapi.json", read().to(assets::openapi))
        .route("/login", web::post().to(guard::log_in))
        .route("/logout", web::post().to(guard::log_out))
        .service(behind_the_key)
        .wrap(from_fn(guard::refuse_other_sites));
    let zone_api = web::scope(zone_api::ROOT)
        .configure(zone_api::routes)
        .wrap(from_fn(guard::refuse_other_sites));
    config
        .route("/", read().to(assets::index))
        .route("/{name}", read().to(assets::asset))
        .service(zone_api)
        .service(api);
}

/// GET or HEAD.
fn read() -> Route {
    use actix_web::guard::{Any, Get, Head};

    web::route().guard(Any(Get()).or(Head()))
}

/// Has the extractors answer in the console's own form.
fn refuse_what_does_not_parse(config: &mut web::ServiceConfig) {
    let path = web::PathConfig::default().error_handler(|_, _| Refusal::NoSuchThing.into());
    let query =
        web::QueryConfig::default().error_handler(|error, _| Refusal::bad_request(error).into());
    let json = web::JsonConfig::default()
        .limit(MAX_BODY_KIB << 10)
        // The guard has looked at it.
        .content_type_required(false)
        .error_handler(|error, _| refusal_of_body(error).into());
    config.app_data(path).app_data(query).app_data(json);
}

fn refusal_of_body(error: JsonPayloadError) -> Refusal {
    match error {
        JsonPayloadError::Overflow { .. } | JsonPayloadError::OverflowKnownLength { .. } => {
            Refusal::TooLarge {
                limit: MAX_BODY_KIB,
                unit: "KiB",
            }
        }
        JsonPayloadError::Deserialize(error) => Refusal::bad_request(error),
        other => Refusal::bad_request(other),
    }
}

fn common_headers(has_zones: bool) -> DefaultHeaders {
    let mut headers = DefaultHeaders::new();
    if has_zones {
        // So that the pages show their link to the zones.
        headers = headers.add(("x-has-zones", "1"));
    }
    headers
        .add((header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY))
        .add((header::CROSS_ORIGIN_RESOURCE_POLICY, "same-origin"))
        .add((header::X_CONTENT_TYPE_OPTIONS, "nosniff"))
        .add((header::REFERRER_POLICY, "same-origin"))
}

async fn no_such_thing() -> Result<HttpResponse, Refusal> {
    Err(Refusal::NoSuchThing)
}
