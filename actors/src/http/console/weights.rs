//! What is heavy: the players, the properties and the models that cost a visitor's machine most.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Owner, Weight};
use crate::poller::{Measure, ReadHeaviestModels, ReadProperties};
use crate::property::Property;

const USUAL_LIMIT: usize = 15;
const MAX_LIMIT: usize = 500;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WeightQuery {
    /// What the lists are sorted by; triangles unless given.
    #[param(inline)]
    by: Option<Measure>,
    /// The length of each list: 15 unless given, and at most 500.
    limit: Option<usize>,
}

#[derive(Serialize, ToSchema)]
struct Heaviest {
    /// By all that stands on their properties.
    players: Vec<HeavyPlayer>,
    properties: Vec<HeavyProperty>,
    /// Brick-built ones, placed or not.
    models: Vec<HeavyModel>,
    /// How many placed models are in no figure, since they have never been made.
    unweighed: i64,
}

#[derive(Serialize, ToSchema)]
struct HeavyPlayer {
    /// The character's.
    id: String,
    name: String,
    account: String,
    properties: usize,
    /// Placed ones.
    models: i64,
    weight: Weight,
}

#[derive(Serialize, ToSchema)]
struct HeavyProperty {
    id: String,
    name: String,
    owner: String,
    world: String,
    models: i64,
    weight: Weight,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct HeavyModel {
    id: String,
    owner: String,
    /// Of a property that it stands on. Null if there is none.
    #[schema(required)]
    property_id: Option<String>,
    weight: Weight,
}

/// The heaviest players, properties and models
#[utoipa::path(
    get,
    path = "/api/weights",
    tag = "properties",
    params(WeightQuery),
    responses(
        (status = OK, description = "Each list, heaviest first", body = Heaviest),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn heaviest(
    console: web::Data<Console>,
    web::Query(query): web::Query<WeightQuery>,
) -> Result<HttpResponse, Refusal> {
    let measure = query.by.unwrap_or_default();
    let limit = query.limit.unwrap_or(USUAL_LIMIT);
    if limit > MAX_LIMIT {
        return Err(Refusal::bad_request(format!(
            "limit is more than {MAX_LIMIT}"
        )));
    }
    let all = console
        .read_properties
        .send(ReadProperties)
        .await??
        .properties;
    let mut players = players_of(&all);
    players.sort_by_key(|player| Reverse(measure.of(player.weight)));
    players.truncate(limit);
    let mut properties: Vec<HeavyProperty> = all.iter().filter_map(heavy_property).collect();
    properties.sort_by_key(|property| Reverse(measure.of(property.weight)));
    properties.truncate(limit);

    let request = ReadHeaviestModels { measure, limit };
    let mut models = Vec::new();
    for model in console.read_heaviest_models.send(request).await?? {
        let property = all
            .iter()
            .find(|property| Some(property.id) == model.property_id);
        models.push(HeavyModel {
            id: model.id.to_string(),
            owner: model.owner_name,
            property_id: property.map(|property| property.id.to_string()),
            weight: model.weight,
        });
    }
    let sums = all.iter().filter_map(|property| property.sums);
    Ok(response::json(&Heaviest {
        players,
        properties,
        models,
        unweighed: sums.map(|sums| sums.unweighed).sum(),
    }))
}

fn players_of(properties: &[Property]) -> Vec<HeavyPlayer> {
    let mut players: BTreeMap<Owner, HeavyPlayer> = BTreeMap::new();
    for property in properties {
        let player = players
            .entry(property.owner)
            .or_insert_with(|| HeavyPlayer {
                id: property.owner.0.to_string(),
                name: property.owner_name.clone(),
                account: property.account_name.clone(),
                properties: 0,
                models: 0,
                weight: Weight::default(),
            });
        player.properties += 1;
        if let Some(sums) = property.sums {
            player.models += sums.models;
            player.weight += sums.weight;
        }
    }
    players
        .into_values()
        .filter(|player| player.models > 0)
        .collect()
}

/// `None` if nothing stands on it.
fn heavy_property(property: &Property) -> Option<HeavyProperty> {
    let sums = property.sums.filter(|sums| sums.models > 0)?;
    Some(HeavyProperty {
        id: property.id.to_string(),
        name: property.naming.name.clone(),
        owner: property.owner_name.clone(),
        world: property.world(),
        models: sums.models,
        weight: sums.weight,
    })
}
