//! Blocking a model, so that the public port refuses all of its files.

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Console;
use super::item::ItemPath;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::storage::SetBlock;

#[derive(Serialize, Deserialize, ToSchema)]
pub struct Blocking {
    blocked: bool,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct BlockedModel {
    id: String,
    /// In Unix seconds.
    blocked_at: i64,
}

/// Block or unblock a model
///
/// It holds at once, even while the database does not answer. A stock DLU's worlds still send the
/// model to the game by themselves.
#[utoipa::path(
    post,
    path = "/api/items/{kind}/{id}/block",
    tag = "console",
    params(ItemPath),
    request_body = Blocking,
    responses(
        (status = OK, description = "What is now in force", body = Blocking),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn set(
    console: web::Data<Console>,
    path: web::Path<ItemPath>,
    web::Json(blocking): web::Json<Blocking>,
) -> Result<HttpResponse, Refusal> {
    let model = path.model()?;
    if console.stored_files.is_blocked(model.id) == blocking.blocked {
        return Ok(response::json(&blocking));
    }
    // Only a database that says so keeps an id from being blocked.
    let can_be_asked = console.status.database().is_up;
    if blocking.blocked
        && can_be_asked
        && let Err(Refusal::NoSuchThing) = console.row(model).await
    {
        return Err(Refusal::NoSuchThing);
    }
    let request = SetBlock {
        model_id: model.id,
        is_blocked: blocking.blocked,
    };
    console
        .set_block
        .send(request)
        .await
        .map_err(|_| Refusal::Unavailable)?;
    let change = if blocking.blocked {
        "Blocked"
    } else {
        "Unblocked"
    };
    tracing::info!("{change} {model} from the console");
    Ok(response::json(&blocking))
}

/// The models that are blocked, the latest first
#[utoipa::path(
    get,
    path = "/api/blocks",
    operation_id = "blocks",
    tag = "console",
    responses(
        (status = OK, description = "All of them", body = Vec<BlockedModel>),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn list(console: web::Data<Console>) -> HttpResponse {
    let mut models = Vec::new();
    for (id, block) in console.stored_files.block_list().borrow().iter() {
        if block.is_blocked {
            models.push(BlockedModel {
                id: id.to_string(),
                blocked_at: block.changed_at / 1000,
            });
        }
    }
    models.sort_by_key(|model| std::cmp::Reverse(model.blocked_at));
    response::json(&models)
}
