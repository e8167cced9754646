//! Putting rows back in the queue. Their old files stay served until the new are made.

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Item, Kind, State, parse_id};
use crate::messages::{PollSoon, Task, Want};
use crate::poller::{QueryError, Reset, Rows};

/// One item, which goes to the front of the queue; every failed row; or every row.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "scope", rename_all = "lowercase")]
pub enum RemakeRequest {
    One { kind: Kind, id: String },
    Failed,
    All,
}

#[derive(Serialize, ToSchema)]
struct RemakeAnswer {
    /// How many rows are back in the queue.
    reset: u64,
}

/// Put rows back in the queue
#[utoipa::path(
    post,
    path = "/api/remake",
    tag = "console",
    request_body = RemakeRequest,
    responses(
        (status = OK, description = "How many were reset", body = RemakeAnswer),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn remake(
    console: web::Data<Console>,
    web::Json(request): web::Json<RemakeRequest>,
) -> Result<HttpResponse, Refusal> {
    let reset = match request {
        RemakeRequest::One { kind, id } => {
            let id = parse_id(&id).ok_or_else(|| Refusal::bad_request("id is not a number"))?;
            console.remake_one(kind.item(id)).await?
        }
        RemakeRequest::Failed => console.remake_all(Some(State::Failed)).await?,
        RemakeRequest::All => console.remake_all(None).await?,
    };
    console.poll_soon.do_send(PollSoon);
    Ok(response::json(&RemakeAnswer { reset }))
}

impl Console {
    async fn remake_one(&self, item: Item) -> Result<u64, Refusal> {
        let request = Reset {
            kind: item.kind,
            rows: Rows::WithIds(vec![item.id]),
            only_in: None,
        };
        let rows_reset = self.reset_rows(request).await?;
        if rows_reset == 0 {
            return Err(Refusal::NoSuchThing);
        }
        self.want.do_send(Want {
            task: Task::Make(item),
            owner: None,
            address: None,
        });
        Ok(rows_reset)
    }

    async fn remake_all(&self, only_in: Option<State>) -> Result<u64, QueryError> {
        let mut rows_reset = 0;
        for kind in Kind::ALL {
            let request = Reset {
                kind,
                rows: Rows::All,
                only_in,
            };
            rows_reset += self.reset_rows(request).await?;
        }
        Ok(rows_reset)
    }

    async fn reset_rows(&self, request: Reset) -> Result<u64, QueryError> {
        self.reset.send(request).await?
    }
}
