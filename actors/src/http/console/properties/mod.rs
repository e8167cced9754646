//! The console's routes for properties.

pub mod details;
pub mod export;
pub mod files;
mod inventory;
pub mod list;
pub mod placements;
pub mod review;

use actix_web::web;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Console, read};
use crate::http::response::Refusal;
use crate::item::{Folder, Weight, parse_id};
use crate::messages::{Task, WantForProperties};
use crate::property::{Privacy, Property, Sums, Verdict};

pub fn routes(config: &mut web::ServiceConfig) {
    config
        .route("/properties", read().to(list::list))
        .route("/properties/{id}", read().to(details::details))
        .route(
            "/properties/{id}/verdict",
            web::post().to(review::give_verdict),
        )
        .route(
            "/properties/{id}/export.zip",
            web::get().to(export::of_property),
        )
        .route("/properties/{id}/{file}", read().to(files::file))
        .route("/players/{id}/export.zip", web::get().to(export::of_player))
        .route("/prebuilt/{id}/model.glb", read().to(files::prebuilt));
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct IdPath {
    /// In decimal.
    id: String,
}

impl IdPath {
    fn id(&self) -> Result<i64, Refusal> {
        parse_id(&self.id).ok_or(Refusal::NoSuchThing)
    }
}

/// A property, as the game database has it.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PropertyRow {
    /// As text, since ids pass what a JavaScript number holds.
    id: String,
    name: String,
    /// The character's name; empty if the character is gone.
    owner: String,
    owner_id: String,
    account: String,
    world: String,
    zone: i64,
    privacy: Privacy,
    verdict: Verdict,
    /// Whether its name or description has changed since we recorded its approval.
    is_renamed: bool,
    /// How many are placed. Null until that has been counted.
    #[schema(required)]
    models: Option<i64>,
    #[schema(required)]
    weight: Option<Weight>,
    /// It changes with the picture. Null while there is none.
    #[schema(required)]
    picture_version: Option<String>,
}

impl Console {
    /// Also adds the task to `wanted` if the picture is not that of `sums`.
    fn describe_property(
        &self,
        property: &Property,
        sums: Option<Sums>,
        wanted: &mut Vec<Task>,
    ) -> PropertyRow {
        let picture_version = self.stored_files.recipes(Folder::Picture(property.id)).icon;
        if sums.is_some_and(|sums| picture_version != Some(sums.picture_recipe())) {
            wanted.push(Task::Picture(property.id));
        }
        PropertyRow {
            id: property.id.to_string(),
            name: property.naming.name.clone(),
            owner: property.owner_name.clone(),
            owner_id: property.owner.0.to_string(),
            account: property.account_name.clone(),
            world: property.world(),
            zone: property.zone,
            privacy: property.privacy,
            verdict: property.verdict(),
            is_renamed: property.is_renamed(),
            models: sums.map(|sums| sums.models),
            weight: sums.map(|sums| sums.weight),
            picture_version,
        }
    }

    fn want_for_page(&self, tasks: Vec<Task>) {
        if !tasks.is_empty() {
            self.want_for_properties.do_send(WantForProperties {
                tasks,
                is_looked_at: true,
            });
        }
    }
}
