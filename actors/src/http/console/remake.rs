//! Putting rows back in the queue. Their old files stay served until the new are made.

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::item::{Item, Kind, State, parse_id};
use crate::jobs::outdated::{Plan, Verdict};
use crate::messages::{PollSoon, Task, Want};
use crate::poller::{ReadAllRows, RequestRedraws, Reset, Rows};

/// One item, which goes to the front of the queue; every failed row; what is outdated, and only the
/// icon where only that is; the rows whose files are gone; or every row.
#[derive(Deserialize, ToSchema)]
#[serde(tag = "scope", rename_all = "lowercase")]
pub enum RemakeRequest {
    One { kind: Kind, id: String },
    Failed,
    Outdated,
    Missing,
    All,
}

#[derive(Serialize, ToSchema)]
struct RemakeAnswer {
    /// How many rows are back in the queue.
    reset: u64,
    /// How many others only get their icons drawn again.
    icons: u64,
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
    // On its own, so that leaving the page does not end it half done.
    let remaking = actix_web::rt::spawn(async move {
        // In this order, so that no count from before the change is kept.
        let turn = match request {
            RemakeRequest::One { .. } | RemakeRequest::Failed => None,
            _ => Some(console.surveys.wait_for_turn().await),
        };
        let answer = console.remake(request).await;
        if turn.is_some() {
            console.surveys.forget_count();
        }
        console.poll_soon.do_send(PollSoon);
        answer
    });
    let answer = remaking.await.map_err(|_| Refusal::Unavailable)??;
    Ok(response::json(&answer))
}

impl Console {
    async fn remake(&self, request: RemakeRequest) -> Result<RemakeAnswer, Refusal> {
        let reset = match request {
            RemakeRequest::One { kind, id } => {
                let id = parse_id(&id).ok_or_else(|| Refusal::bad_request("id is not a number"))?;
                self.remake_one(kind.item(id)).await?
            }
            RemakeRequest::Failed => self.remake_all(Some(State::Failed)).await?,
            RemakeRequest::All => {
                self.redraw_all_builds().await?;
                self.remake_all(None).await?
            }
            RemakeRequest::Outdated => return self.remake_as_planned(Plan::update).await,
            RemakeRequest::Missing => return self.remake_as_planned(Plan::restore).await,
        };
        Ok(RemakeAnswer { reset, icons: 0 })
    }

    async fn remake_one(&self, item: Item) -> Result<u64, Refusal> {
        let request = Reset {
            kind: item.kind,
            rows: Rows::WithIds(vec![item.id]),
            only_in: None,
            revives_deleted: false,
        };
        let rows_reset = self.reset.send(request).await??;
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

    async fn remake_all(&self, only_in: Option<State>) -> Result<u64, Refusal> {
        let mut rows_reset = 0;
        for kind in Kind::ALL {
            let request = Reset {
                kind,
                rows: Rows::All,
                only_in,
                revives_deleted: false,
            };
            rows_reset += self.reset.send(request).await??;
        }
        Ok(rows_reset)
    }

    async fn redraw_all_builds(&self) -> Result<(), Refusal> {
        let done_builds = ReadAllRows(Kind::Modular, Some(State::Done));
        let mut plan = Plan::default();
        for build in self.read_all_rows.send(done_builds).await?? {
            plan.make_from_scratch(&build);
        }
        let request = RequestRedraws(plan.folders_to_redraw());
        Ok(self.request_redraws.send(request).await??)
    }

    async fn remake_as_planned(
        &self,
        add_to_plan: fn(&mut Plan, Verdict),
    ) -> Result<RemakeAnswer, Refusal> {
        let mut plan = Plan::default();
        for verdict in self.judge_all().await? {
            add_to_plan(&mut plan, verdict);
        }
        let mut reset = 0;
        for kind in Kind::ALL {
            let request = Reset {
                kind,
                rows: Rows::WithIds(plan.ids_to_make(kind)),
                only_in: Some(State::Done),
                revives_deleted: false,
            };
            reset += self.reset.send(request).await??;
        }
        let request = RequestRedraws(plan.folders_to_redraw());
        self.request_redraws.send(request).await??;
        Ok(RemakeAnswer {
            reset,
            icons: plan.redrawn_rows,
        })
    }
}
