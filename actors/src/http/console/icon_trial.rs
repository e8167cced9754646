//! Trying other icon settings on one item. Nothing is saved.

use std::collections::BTreeMap;

use actix_web::http::StatusCode;
use actix_web::{HttpResponse, web};
use serde::Serialize;
use ugc_core::modular::Combination;
use ugc_core::settings::{ICON_PARAMETERS, IconSettings, Section, Verdict};
use utoipa::ToSchema;

use super::Console;
use super::item::ItemPath;
use crate::http::response::{self, PNG, Refusal, RefusalBody};
use crate::http::views;
use crate::item::Kind;
use crate::jobs::view::{IconTrial, View};
use crate::settings::Settings;

#[derive(Serialize, ToSchema)]
struct ParameterList {
    parameters: Vec<IconParameter>,
}

/// A setting of the icon that is a number.
#[derive(Serialize, ToSchema)]
struct IconParameter {
    /// Its name in the ini files, and in the query of `preview.png`.
    key: &'static str,
    help: &'static str,
    least: f32,
    most: f32,
    /// The one in force.
    value: f32,
    /// Where that comes from, such as `ugcconfig.ini:12` or `default`.
    source: String,
}

/// The settings that `preview.png` can vary for this kind of item
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/icon-parameters",
    tag = "console",
    params(ItemPath),
    responses(
        (status = OK, description = "The settings", body = ParameterList),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn parameters(
    console: web::Data<Console>,
    path: web::Path<ItemPath>,
) -> Result<HttpResponse, Refusal> {
    let kind = path.item()?.kind;
    let settings = console.settings.current();
    let keys = ICON_PARAMETERS
        .into_iter()
        .map(|(_, key)| key_for(kind, key));
    let parameters = keys.filter_map(|key| parameter(&settings, key)).collect();
    Ok(response::json(&ParameterList { parameters }))
}

/// Cars and rockets have camera angles of their own.
fn key_for(kind: Kind, key: &'static str) -> &'static str {
    match (kind, key) {
        (Kind::Modular, "icon_yaw") => "modular_icon_yaw",
        (Kind::Modular, "icon_pitch") => "modular_icon_pitch",
        _ => key,
    }
}

fn parameter(settings: &Settings, key: &str) -> Option<IconParameter> {
    let in_force = settings
        .in_force
        .iter()
        .find(|setting| setting.key == key)?;
    let (least, most) = settings.make.icon.range(key)?;
    Some(IconParameter {
        key: in_force.key,
        help: in_force.help,
        least,
        most,
        value: in_force.value.parse().ok()?,
        source: in_force.source.to_string(),
    })
}

/// The item's icon as it would be with other settings, and without the dashboard's presets
///
/// The query gives them as the ini files would: `?icon_yaw=90&icon_exposure=2`.
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/preview.png",
    tag = "console",
    params(ItemPath),
    responses(
        (status = OK, description = "The icon", content_type = "image/png"),
        (status = UNPROCESSABLE_ENTITY, description = "Why it cannot be drawn", body = String),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn preview(
    console: web::Data<Console>,
    path: web::Path<ItemPath>,
    query: web::Query<BTreeMap<String, String>>,
) -> Result<HttpResponse, Refusal> {
    let item = path.item()?;
    let in_force = console.settings.current().make.icon.clone();
    let trial = IconTrial::Settings(with_values(in_force, &query)?);
    let view = match item.kind {
        Kind::Model if console.stored_files.has_mesh(item) => {
            View::ModelIcon { model: item, trial }
        }
        Kind::Model => return Err(Refusal::NoSuchThing),
        Kind::Modular => {
            let modules = console.row(item).await?.modules;
            let combination = Combination::parse(&modules).map_err(Refusal::bad_request)?;
            View::BuildIcon { combination, trial }
        }
    };
    let png = views::show(&console.show_view, view).await?;
    Ok(response::uncached(StatusCode::OK, PNG).body(png))
}

fn with_values(
    mut settings: IconSettings,
    values: &BTreeMap<String, String>,
) -> Result<IconSettings, Refusal> {
    for (key, value) in values {
        let complaint = match settings.set(key, value) {
            Some(Verdict::Accepted) => continue,
            Some(_) => format!("{value:?} is not a value that {key} allows"),
            None => format!("{key:?} is not a setting of the icon"),
        };
        return Err(Refusal::BadRequest(complaint));
    }
    Ok(settings)
}
