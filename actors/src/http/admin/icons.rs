//! Drawing stored icons again, after their presets have changed.

use actix_web::HttpResponse;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Admin;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::jobs::icon::Subjects;
use crate::scheduler::RedrawIcons;

#[derive(Deserialize, ToSchema)]
pub struct RegenerateRequest {
    /// `model`, which is the default, or `build<type>`, such as `build6` for cars.
    kind: Option<String>,
}

#[derive(Serialize, ToSchema)]
struct RegenerateAnswer {
    /// Always true.
    success: bool,
    /// How many icons will be drawn, after all other work.
    queued: usize,
}

/// Draw all stored icons of a kind again
#[utoipa::path(
    post,
    path = "/admin/regenerate-icons",
    tag = "dashboard",
    security(("master_password" = [])),
    request_body = RegenerateRequest,
    responses(
        (status = OK, description = "They are queued", body = RegenerateAnswer),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn regenerate(
    admin: &Admin,
    request: RegenerateRequest,
) -> Result<HttpResponse, Refusal> {
    let mut queued = 0;
    if let Some(subjects) = subjects_named(request.kind.as_deref()) {
        let Ok(Ok(count)) = admin.redraw_icons.send(RedrawIcons(subjects)).await else {
            return Err(Refusal::Unavailable);
        };
        queued = count;
    }
    Ok(response::json(&RegenerateAnswer {
        success: true,
        queued,
    }))
}

fn subjects_named(kind: Option<&str>) -> Option<Subjects> {
    match kind {
        None | Some("model") => Some(Subjects::Models),
        Some(other) => {
            let build_type = other.strip_prefix("build")?.parse().ok()?;
            Some(Subjects::BuildsOfType(build_type))
        }
    }
}
