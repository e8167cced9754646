//! What went wrong with a store, and which setting to look at.
//!
//! An S3 server's answer may repeat the key and the signed request, so of that answer only the
//! error's code is ever shown.

use std::error::Error;
use std::time::Duration;

use object_store::path::Path;

use crate::settings::StoreUrl;

const URL_KEY: &str = "object_store_url";
const ENDPOINT_KEY: &str = "aws_endpoint_url";

#[derive(Clone, Debug, thiserror::Error)]
pub enum StoreError {
    #[error("{key}: {url} cannot be used: {reason}; {remedy}")]
    Unusable {
        key: &'static str,
        url: String,
        reason: String,
        remedy: &'static str,
    },
    #[error(
        "aws_access_key_id: an s3:// URL needs this and aws_secret_access_key, in ugcconfig.ini or \
         in capitals in the environment"
    )]
    NoCredentials,
    #[error(
        "{URL_KEY}: {url} is not the store that this database's files are in: it is empty or \
         missing, or an earlier one. Name or mount the right one. Only if that is lost for good, \
         run `UgcServer upload --new-store`"
    )]
    OtherStore { url: String },
    #[error(
        "{URL_KEY}: {url} holds the files of another database. Give each database a folder of its \
         own. To take this one over, and lose what it holds, run `UgcServer upload --new-store`"
    )]
    OtherDatabase { url: String },
    #[error(
        "{URL_KEY}: {} does not exist, so no store is begun in it; mount it, or correct the URL",
        folder.display()
    )]
    NoParentFolder { folder: std::path::PathBuf },
    #[error("{path} in the object store is missing or damaged")]
    Damaged { path: Path },
    #[error("{path} in the object store is of a later version; upgrade this server")]
    LaterFormat { path: Path },
    #[error("nothing is kept or fetched until the database has a store")]
    NotJoined,
    #[error("too many items are being fetched from the object store")]
    Busy,
    #[error("cannot write under ugc_output_dir: {0}; check its free space and permissions")]
    Cache(String),
    #[error("the server is stopping")]
    Stopping,
}

impl StoreError {
    pub(super) fn explain(url: &StoreUrl, error: object_store::Error) -> Self {
        let cause = cause_of_failure(&error);
        if matches!(url, StoreUrl::Folder(_)) {
            let remedy = "check that it is mounted and has room, and that this user may write it";
            return Self::unusable(URL_KEY, url, cause, remedy);
        }
        let is_refusal = matches!(
            error,
            object_store::Error::PermissionDenied { .. }
                | object_store::Error::Unauthenticated { .. }
        );
        let code = s3_error_code(&cause);
        let (key, remedy) = match code {
            Some("SignatureDoesNotMatch") => ("aws_secret_access_key", "check that secret"),
            Some("RequestTimeTooSkewed") => (URL_KEY, "set this machine's clock"),
            Some("NoSuchBucket") => (URL_KEY, "create the bucket, or correct its name"),
            Some("AuthorizationHeaderMalformed" | "PermanentRedirect" | "InvalidRegion") => {
                ("aws_region", "name the bucket's region")
            }
            _ if is_refusal || matches!(code, Some("InvalidAccessKeyId" | "AccessDenied")) => (
                "aws_access_key_id",
                "check this key, aws_secret_access_key, and the key's rights on the bucket",
            ),
            _ => (ENDPOINT_KEY, "check that the store runs at that address"),
        };
        let reason = match code {
            Some(code) => format!("it answers {code}"),
            None => before_body(&cause).to_owned(),
        };
        Self::unusable(key, url, reason, remedy)
    }

    pub(super) fn too_slow(url: &StoreUrl, limit: Duration) -> Self {
        let key = match url {
            StoreUrl::S3 { .. } => ENDPOINT_KEY,
            StoreUrl::Folder(_) => URL_KEY,
        };
        let reason = format!("it has not answered within {} s", limit.as_secs());
        Self::unusable(key, url, reason, "check the store, and the way to it")
    }

    fn unusable(key: &'static str, url: &StoreUrl, reason: String, remedy: &'static str) -> Self {
        Self::Unusable {
            key,
            url: url.to_string(),
            reason,
            remedy,
        }
    }

    /// The setting with which the message begins, if the fault is of the store as a whole.
    pub fn setting(&self) -> Option<&'static str> {
        match self {
            Self::Unusable { key, .. } => Some(key),
            Self::NoCredentials => Some("aws_access_key_id"),
            Self::OtherStore { .. } | Self::OtherDatabase { .. } | Self::NoParentFolder { .. } => {
                Some(URL_KEY)
            }
            _ => None,
        }
    }
}

impl From<actix::MailboxError> for StoreError {
    fn from(_: actix::MailboxError) -> Self {
        Self::Stopping
    }
}

/// The innermost cause, which alone tells an operator anything.
pub fn cause_of_failure(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    let cause = causes.last().unwrap_or(error).to_string();
    // These are the TLS library's words for an answer in plain text.
    if cause.contains("InvalidContentType") {
        return "it does not speak HTTPS there, so write http://".into();
    }
    cause
}

fn s3_error_code(message: &str) -> Option<&str> {
    let (_, rest) = message.split_once("<Code>")?;
    let (code, _) = rest.split_once("</Code>")?;
    let is_word = code.chars().all(|letter| letter.is_ascii_alphanumeric());
    is_word.then_some(code)
}

/// The library writes "...status code: 502 Bad Gateway: <the body>".
fn before_body(message: &str) -> &str {
    match message.split_once("status code: ") {
        Some((_, answer)) => answer.split(':').next().unwrap_or_default(),
        None => message,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn explained(message: &str) -> String {
        let error = object_store::Error::Generic {
            store: "S3",
            source: message.into(),
        };
        StoreError::explain(&StoreUrl::parse("s3://ugc").unwrap(), error).to_string()
    }

    #[test]
    fn nothing_of_an_answers_body_is_shown_but_its_code() {
        let start = "Server returned non-2xx status code: 403 Forbidden: ";
        assert_eq!(
            explained(&format!(
                "{start}<Error><Code>SignatureDoesNotMatch</Code><AWSAccessKeyId>AKIA1"
            )),
            "aws_secret_access_key: s3://ugc/ cannot be used: it answers SignatureDoesNotMatch; \
             check that secret"
        );
        assert_eq!(
            explained(&format!("{start}no such key as AKIA1")),
            "aws_endpoint_url: s3://ugc/ cannot be used: 403 Forbidden; check that the store runs at \
             that address"
        );
    }
}
