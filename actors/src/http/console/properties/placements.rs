//! Where a brick-built model stands.

use actix_web::{HttpResponse, web};
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::console::Console;
use crate::http::console::item::ItemPath;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::poller::ReadPlacings;

#[derive(Serialize, ToSchema)]
struct ModelPlacement {
    /// Null if it was saved where there is no property, or if that is gone.
    #[schema(required)]
    property: Option<NamedProperty>,
    /// X, Y and Z. Null where the row does not say, since the LXFML does.
    #[schema(required)]
    position: Option<Vec<f32>>,
}

#[derive(Serialize, ToSchema)]
struct NamedProperty {
    id: String,
    name: String,
    owner: String,
    world: String,
}

/// Where a model stands: up to 20 places, or none
#[utoipa::path(
    get,
    path = "/api/items/{kind}/{id}/placements",
    operation_id = "placements",
    tag = "properties",
    params(ItemPath),
    responses(
        (status = OK, description = "Its places", body = Vec<ModelPlacement>),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn of_model(
    console: web::Data<Console>,
    path: web::Path<ItemPath>,
) -> Result<HttpResponse, Refusal> {
    let mut placements = Vec::new();
    for placing in console
        .read_placings
        .send(ReadPlacings(path.model()?.id))
        .await??
    {
        let pose = placing.placed.pose;
        let placement = pose.placement().filter(|_| !pose.is_at_origin());
        placements.push(ModelPlacement {
            property: placing.property.map(|property| NamedProperty {
                id: property.id.to_string(),
                world: property.world(),
                name: property.naming.name,
                owner: property.owner_name,
            }),
            position: placement.map(|placement| placement.translation.to_array().into()),
        });
    }
    Ok(response::json(&placements))
}
