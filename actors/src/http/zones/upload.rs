//! Receiving a set of files as a form. Each is written to staging as it arrives.

use std::io;
use std::time::{Duration, Instant};

use actix_multipart::{Field, Multipart};
use actix_web::error::PayloadError;
use actix_web::http::StatusCode;
use actix_web::http::header::CONTENT_LENGTH;
use actix_web::{HttpRequest, web};
use futures_util::{Stream, StreamExt};
use tokio::io::{AsyncWriteExt, BufWriter};
use ugc_core::formats::text::{self, excerpt};
use ugc_core::settings::rules::{Flag, Rule};
use ugc_core::zones::{Limits, ListedZone, SentFile};
use utoipa::ToSchema;

use super::ApiError;
use crate::platform::machine::MIB;
use crate::zones::{IfPlayersPresent, Publisher, Upload, Wish, ZoneError};

/// Beyond the files: the form's own framing, and its other fields.
const SPARE_BYTES: u64 = MIB;
const SPARE_PARTS: usize = 16;
const MAX_FIELD_BYTES: usize = 64 << 10;
const WRITE_BUFFER_BYTES: usize = 256 << 10;
const MAX_QUOTED: usize = 60;
// A sender that stalls or trickles must not keep others from the zone.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(30);
const SLOWEST_BYTES_PER_SECOND: f64 = 16_000.0;

#[derive(ToSchema)]
#[schema(as = ZoneForm, rename_all = "camelCase")]
pub struct Fields {
    /// One part for each file, with its path from `res/maps` as its file name.
    #[schema(value_type = Vec<String>, format = Binary)]
    #[expect(dead_code, reason = "it only describes the form")]
    file: (),
    #[schema(required = false, default = true)]
    reload: bool,
    #[schema(required = false)]
    if_players_present: IfPlayersPresent,
    #[schema(required = false)]
    pub dry_run: bool,
    /// It is cut to 500 bytes.
    #[schema(required = false)]
    pub note: String,
}

impl Fields {
    pub fn wish(&self) -> Wish {
        Wish {
            reload: self.reload,
            if_players_present: self.if_players_present,
        }
    }

    fn set(&mut self, name: &str, value: &str) -> Result<(), ApiError> {
        let bad = |expected: &str| {
            let value = excerpt(value, MAX_QUOTED);
            ApiError::malformed(format!("{name} is {value}; expected {expected}"))
        };
        let flag = || {
            Flag.parse(value.trim())
                .ok_or_else(|| bad("true, false, 1 or 0"))
        };
        match name {
            "reload" => self.reload = flag()?.0,
            "dryRun" => self.dry_run = flag()?.0,
            "note" => self.note = value.to_owned(),
            "ifPlayersPresent" => {
                self.if_players_present = match value.trim().to_ascii_lowercase().as_str() {
                    "hold" => IfPlayersPresent::Hold,
                    "move" => IfPlayersPresent::Move,
                    _ => return Err(bad("hold or move")),
                };
            }
            // A mistyped dryRun must not publish.
            _ => {
                return Err(ApiError::malformed(format!(
                    "the form has a field {}; expected file, reload, dryRun, note or ifPlayersPresent",
                    excerpt(name, MAX_QUOTED)
                )));
            }
        }
        Ok(())
    }
}

fn check_length(request: &HttpRequest, limits: &Limits) -> Result<(), ApiError> {
    let header = request.headers().get(CONTENT_LENGTH);
    let Some(length) = header.and_then(|value| value.to_str().ok()?.parse::<u64>().ok()) else {
        let message = "send the form with a Content-Length";
        return Err(ApiError::new(
            StatusCode::LENGTH_REQUIRED,
            "length_required",
            message,
        ));
    };
    if length > limits.max_total_bytes + SPARE_BYTES {
        return Err(ApiError::too_large(format!(
            "the request has {length} bytes, and zone_publish_max_total_mb is {}",
            limits.max_total_bytes / MIB
        )));
    }
    Ok(())
}

/// A request that says it is too large is refused before any of its body is taken.
pub async fn receive(
    request: &HttpRequest,
    payload: web::Payload,
    publisher: &Publisher,
    zone: &ListedZone,
    limits: &Limits,
) -> Result<(Upload, Fields), ApiError> {
    check_length(request, limits)?;
    let zone = zone.clone();
    let mut upload = publisher
        .workshop
        .run(move |workshop| workshop.begin_upload(&zone))
        .await?;
    let mut form = Multipart::new(request.headers(), at_a_fair_pace(payload));
    let mut fields = Fields {
        file: (),
        reload: true,
        if_players_present: IfPlayersPresent::default(),
        dry_run: false,
        note: String::new(),
    };
    let mut part_count = 0;
    while let Some(part) = next_in_time(&mut form).await? {
        part_count += 1;
        if part_count > limits.max_files + SPARE_PARTS {
            return Err(ApiError::too_large(format!(
                "the form has too many parts: zone_publish_max_files is {}",
                limits.max_files
            )));
        }
        match part.name().unwrap_or_default().to_owned().as_str() {
            "file" => receive_file(part, &mut upload).await?,
            name => fields.set(
                name,
                &text::decode(&read_small(part, MAX_FIELD_BYTES).await?),
            )?,
        }
    }
    Ok((upload, fields))
}

/// It fails once it has fallen too far behind the slowest pace.
fn at_a_fair_pace(payload: web::Payload) -> impl Stream<Item = Result<web::Bytes, PayloadError>> {
    let mut deadline = Instant::now() + SILENCE_TIMEOUT;
    payload.map(move |block| {
        let block = block?;
        deadline += Duration::from_secs_f64(block.len() as f64 / SLOWEST_BYTES_PER_SECOND);
        if Instant::now() > deadline {
            return Err(io::Error::other("it comes at less than 16 KB a second").into());
        }
        Ok(block)
    })
}

async fn receive_file(mut part: Field, upload: &mut Upload) -> Result<(), ApiError> {
    let name = part
        .content_disposition()
        .and_then(|header| header.get_filename());
    let name = name.ok_or_else(|| ApiError::malformed("a part named file needs a filename"))?;
    let mut sent = SentFile {
        name: name.to_owned(),
        bytes: 0,
    };
    let place = upload.next_place();
    let file = tokio::fs::File::create_new(&place)
        .await
        .map_err(ZoneError::at(&place))?;
    let mut file = BufWriter::with_capacity(WRITE_BUFFER_BYTES, file);
    while let Some(block) = next_in_time(&mut part).await? {
        sent.bytes += block.len() as u64;
        file.write_all(&block)
            .await
            .map_err(ZoneError::at(&place))?;
    }
    file.flush().await.map_err(ZoneError::at(&place))?;
    upload.add(sent);
    Ok(())
}

pub(super) async fn read_small<Error: ToString>(
    mut blocks: impl Stream<Item = Result<web::Bytes, Error>> + Unpin,
    max_bytes: usize,
) -> Result<Vec<u8>, ApiError> {
    let mut bytes = Vec::new();
    while let Some(block) = next_in_time(&mut blocks).await? {
        bytes.extend_from_slice(&block);
        if bytes.len() > max_bytes {
            let message = format!("anything but a file may have at most {max_bytes} bytes");
            return Err(ApiError::too_large(message));
        }
    }
    Ok(bytes)
}

async fn next_in_time<T, Error: ToString>(
    stream: &mut (impl Stream<Item = Result<T, Error>> + Unpin),
) -> Result<Option<T>, ApiError> {
    let Ok(next) = tokio::time::timeout(SILENCE_TIMEOUT, stream.next()).await else {
        let seconds = SILENCE_TIMEOUT.as_secs();
        return Err(ApiError::malformed(format!(
            "nothing of the body came for {seconds} s"
        )));
    };
    let unreadable = |error: Error| format!("the body cannot be read: {}", error.to_string());
    next.transpose()
        .map_err(|error| ApiError::malformed(unreadable(error)))
}
