//! The export of a property, or of all of a player's, as a download that is sent while it is written.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use actix_web::http::StatusCode;
use actix_web::http::header::ContentDisposition;
use actix_web::web::Bytes;
use actix_web::{HttpResponse, web};
use futures_util::stream;
use tokio::sync::{Mutex, mpsc};
use tokio::time::timeout;
use ugc_core::supervisor::Supervisor;

use super::IdPath;
use crate::game_client::GameClient;
use crate::http::console::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::http::views;
use crate::item::Kind;
use crate::jobs::JobError;
use crate::jobs::export::{Export, Host, file_name_part};
use crate::poller::{ReadContents, ReadProperties, ReadSource};
use crate::property::Contents;
use crate::worker::WorkError;

const TURN_TIMEOUT: Duration = Duration::from_secs(90);

/// One export runs at a time, since each keeps memory between its jobs.
#[derive(Default)]
pub struct ExportTurns(Arc<Mutex<()>>);

/// A property as a zip file
#[utoipa::path(
    get,
    path = "/api/properties/{id}/export.zip",
    operation_id = "export_property",
    tag = "properties",
    params(IdPath),
    responses(
        (status = OK, description = "The file. A failure cuts it off", content_type = "application/zip"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn of_property(
    console: web::Data<Console>,
    path: web::Path<IdPath>,
) -> Result<HttpResponse, Refusal> {
    let id = path.id()?;
    let all = console
        .read_properties
        .send(ReadProperties)
        .await??
        .properties;
    let property = all.iter().find(|property| property.id == id);
    let name = &property.ok_or(Refusal::NoSuchThing)?.naming.name;
    send(
        console,
        vec![id],
        format!("{}-{id}.zip", file_name_part(name, "property")),
    )
    .await
}

/// All properties of a character as a zip file
#[utoipa::path(
    get,
    path = "/api/players/{id}/export.zip",
    operation_id = "export_player",
    tag = "properties",
    params(IdPath),
    responses(
        (status = OK, description = "The file. A failure cuts it off", content_type = "application/zip"),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn of_player(
    console: web::Data<Console>,
    path: web::Path<IdPath>,
) -> Result<HttpResponse, Refusal> {
    let id = path.id()?;
    let mut owned = console
        .read_properties
        .send(ReadProperties)
        .await??
        .properties;
    owned.retain(|property| property.owner.0 == id);
    let name = &owned.first().ok_or(Refusal::NoSuchThing)?.owner_name;
    let ids = owned.iter().map(|property| property.id).collect();
    send(
        console,
        ids,
        format!("{}-properties.zip", file_name_part(name, "player")),
    )
    .await
}

async fn send(
    console: web::Data<Console>,
    property_ids: Vec<i64>,
    file_name: String,
) -> Result<HttpResponse, Refusal> {
    let turn = timeout(TURN_TIMEOUT, console.export_turns.0.clone().lock_owned()).await;
    let turn = turn.map_err(|_| Refusal::Unavailable)?;
    let (body, mut parts) = mpsc::channel(1);
    let mut response = response::uncached(StatusCode::OK, response::media_type(&file_name));
    response.insert_header(ContentDisposition::attachment(&file_name));

    let stored_files = console.stored_files.clone();
    let settings = console.settings.current().make.clone();
    let host = ServerHost {
        console,
        body: body.clone(),
    };
    actix_web::rt::spawn(async move {
        let _turn = turn;
        let result = tokio::select! {
            biased;
            () = body.closed() => None,
            result = Export::new(host, stored_files, settings).run(&property_ids) => Some(result),
        };
        match result {
            Some(Ok(_)) => tracing::info!("Exported {file_name}"),
            Some(Err(error)) if !body.is_closed() => {
                tracing::warn!("the export {file_name} was cut off: {error}");
                // That breaks the connection, so that no browser takes the file for whole.
                let _ = body.send(Err(ErrorKind::Interrupted.into())).await;
            }
            _ => tracing::info!("The download of {file_name} was given up before its end"),
        }
    });
    Ok(response.streaming(stream::poll_fn(move |context| parts.poll_recv(context))))
}

struct ServerHost {
    console: web::Data<Console>,
    body: mpsc::Sender<io::Result<Bytes>>,
}

impl Host for ServerHost {
    async fn contents(&self, property_id: i64) -> Result<Option<Contents>, JobError> {
        Ok(self
            .console
            .read_contents
            .send(ReadContents(property_id))
            .await??)
    }

    async fn source(&self, model_id: i64) -> Result<Option<Vec<u8>>, JobError> {
        let request = ReadSource::of(Kind::Model.item(model_id));
        Ok(self.console.read_source.send(request).await??)
    }

    async fn work<T: Send + 'static>(
        &self,
        step: impl FnOnce(&GameClient, &dyn Supervisor) -> Result<T, WorkError> + Send + 'static,
    ) -> Result<T, JobError> {
        views::run_step(&self.console.show_view, step).await
    }

    async fn send(&self, bytes: Vec<u8>) -> io::Result<()> {
        if bytes.is_empty() {
            return Ok(());
        }
        let sent = self.body.send(Ok(bytes.into())).await;
        sent.map_err(|_| ErrorKind::BrokenPipe.into())
    }
}
