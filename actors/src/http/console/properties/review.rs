//! Approving and rejecting a property.

use actix_web::{HttpRequest, HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::IdPath;
use crate::http::console::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::poller::{GiveVerdict, Judged, Judgement};
use crate::property::{Decision, Reason};

const CHANGED: &str = "the property has changed, or has had a verdict, since this page was drawn. \
                       Nothing was written; look at it again";
const UNSTORABLE: &str = "the game database's character set lacks some characters of the reason. \
                          Nothing was written; use only Latin letters, and no emoji";

#[derive(Deserialize, ToSchema)]
#[serde(tag = "verdict", rename_all = "lowercase", deny_unknown_fields)]
pub enum VerdictRequest {
    Approve {
        /// As it came with the property.
        token: String,
    },
    Reject {
        token: String,
        /// For the owner: at most 300 characters.
        reason: String,
    },
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct VerdictAnswer {
    /// Whether the owner has got mail. An approval sends none.
    is_mailed: bool,
}

/// Approve or reject a property
#[utoipa::path(
    post,
    path = "/api/properties/{id}/verdict",
    tag = "properties",
    params(IdPath),
    request_body = VerdictRequest,
    responses(
        (status = OK, description = "It is recorded", body = VerdictAnswer),
        (status = CONFLICT, description = "The token is not the present one", body = RefusalBody),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn give_verdict(
    console: web::Data<Console>,
    request: HttpRequest,
    path: web::Path<IdPath>,
    web::Json(verdict): web::Json<VerdictRequest>,
) -> Result<HttpResponse, Refusal> {
    let (token, decision) = match verdict {
        VerdictRequest::Approve { token } => (token, Decision::Approve),
        VerdictRequest::Reject { token, reason } => (
            token,
            Decision::Reject(Reason::parse(&reason).map_err(Refusal::bad_request)?),
        ),
    };
    let address = request.peer_addr().map(|peer| peer.ip().to_string());
    let judgement = Judgement {
        property_id: path.id()?,
        token,
        decision,
        address: address.unwrap_or_default(),
    };
    // On its own, so that leaving the page does not keep it out of the log.
    let recording = actix_web::rt::spawn(async move { console.record(judgement).await });
    let answer = recording.await.map_err(|_| Refusal::Unavailable)??;
    Ok(response::json(&answer))
}

impl Console {
    async fn record(&self, judgement: Judgement) -> Result<VerdictAnswer, Refusal> {
        let id = judgement.property_id;
        let address = judgement.address.clone();
        let decision = judgement.decision.clone();
        let (name, is_mailed) = match self.give_verdict.send(GiveVerdict(judgement)).await?? {
            Judged::Recorded { name, is_mailed } => (name, is_mailed),
            Judged::ChangedMeanwhile => return Err(Refusal::Conflict(CHANGED)),
            Judged::UnstorableReason => return Err(Refusal::bad_request(UNSTORABLE)),
            Judged::NoSuchProperty => return Err(Refusal::NoSuchThing),
        };
        match decision {
            Decision::Approve => tracing::info!("Approved property {id}, {name:?}, from {address}"),
            Decision::Reject(reason) => {
                let reason = reason.as_str();
                tracing::info!("Rejected property {id}, {name:?}, from {address}: {reason:?}");
            }
        }
        Ok(VerdictAnswer { is_mailed })
    }
}
