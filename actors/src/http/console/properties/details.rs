//! One property, with all that its page shows. It is one answer, so that its token is of exactly
//! what is drawn.

use actix_web::{HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use super::inventory::{Inventory, ListedModel};
use super::{IdPath, PropertyRow};
use crate::http::console::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::http::scene::Scene;
use crate::platform::blocking;
use crate::poller::{ReadContents, ReadProperties, ReadVerdicts};
use crate::property::{LoggedVerdict, Naming, Property};

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PropertyDetails {
    #[serde(flatten)]
    row: PropertyRow,
    description: String,
    rejection_reason: String,
    /// What it was called when we recorded its approval. Null if it is not approved.
    #[schema(required)]
    approved_as: Option<Naming>,
    /// To send with a verdict.
    token: String,
    /// The last 20 that were given in the console, newest first.
    verdicts: Vec<LoggedVerdict>,
    #[serde(flatten)]
    queue: ReviewQueue,
    /// What is odd about it, a sentence each.
    notes: Vec<String>,
    /// At most 200: those with a note first, and then the heaviest.
    listed_models: Vec<ListedModel>,
    /// How many more there are.
    unlisted_models: usize,
    scene: Scene,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct ReviewQueue {
    /// How many properties await review, this one included.
    to_review: usize,
    /// The ids of two others among them, going round. Null if there is no other.
    #[schema(required)]
    next_to_review: Option<String>,
    #[schema(required)]
    previous_to_review: Option<String>,
}

/// One property with its models
#[utoipa::path(
    get,
    path = "/api/properties/{id}",
    operation_id = "property",
    tag = "properties",
    params(IdPath),
    responses(
        (status = OK, description = "The property", body = PropertyDetails),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn details(
    console: web::Data<Console>,
    path: web::Path<IdPath>,
) -> Result<HttpResponse, Refusal> {
    let id = path.id()?;
    // The log comes first. A verdict in between then gives a token that is refused.
    let verdicts = console.read_verdicts.send(ReadVerdicts(id)).await??;
    let contents = console.read_contents.send(ReadContents(id)).await??;
    let contents = contents.ok_or(Refusal::NoSuchThing)?;
    let all = console
        .read_properties
        .send(ReadProperties)
        .await??
        .properties;

    let stored_files = console.stored_files.clone();
    let (inventory, contents) =
        blocking::run(move || (Inventory::of(&contents, &stored_files), contents)).await;
    let mut wanted = inventory.wanted;
    let property = &contents.property;
    let row = console.describe_property(property, Some(contents.sums()), &mut wanted);
    console.want_for_page(wanted);

    let mut notes = Vec::from_iter(contents.note_on_limit());
    notes.extend(note_on_twin(property, &all));
    notes.extend(inventory.notes);
    Ok(response::json(&PropertyDetails {
        row,
        description: property.naming.description.clone(),
        rejection_reason: property.rejection_reason.clone(),
        approved_as: property
            .approved_as
            .clone()
            .filter(|_| property.is_approved),
        token: contents.review_token(verdicts.first()),
        verdicts,
        queue: ReviewQueue::around(id, &all),
        notes,
        listed_models: inventory.listed_models,
        unlisted_models: inventory.unlisted_models,
        scene: inventory.scene,
    }))
}

impl ReviewQueue {
    /// `all` is by ascending id.
    fn around(id: i64, all: &[Property]) -> Self {
        let waiting = all.iter().filter(|property| property.needs_review());
        let ids: Vec<i64> = waiting.map(|property| property.id).collect();
        let later = ids.iter().filter(|&&other| other > id);
        let earlier = ids.iter().filter(|&&other| other < id);
        let others: Vec<&i64> = later.chain(earlier).collect();
        Self {
            to_review: ids.len(),
            next_to_review: others.first().map(|id| id.to_string()),
            previous_to_review: others.last().map(|id| id.to_string()),
        }
    }
}

fn note_on_twin(property: &Property, all: &[Property]) -> Option<String> {
    let place = (property.zone, Some(property.clone?));
    let twin = all
        .iter()
        .find(|other| other.id != property.id && (other.zone, other.clone) == place)?;
    Some(format!(
        "Property {} has the same zone and clone. A world loads only one of the two.",
        twin.id
    ))
}
