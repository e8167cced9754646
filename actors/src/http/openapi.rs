//! The OpenAPI documents, generated from the handlers' own types. A test keeps the copies in the
//! repository up to date, and the console's JavaScript is type-checked against its copy.

use utoipa::OpenApi;
use utoipa::openapi::OpenApi as Document;
use utoipa::openapi::security::{ApiKey, ApiKeyValue, Http, HttpAuthScheme, SecurityScheme};

use super::admin::KEY_HEADER;
use super::console::{ConsoleApi, SESSION_COOKIE};
use super::public::PublicApi;
use super::zones::ZonePaths;

/// Of the console's port, which serves its copy at `/api/openapi.json`.
pub fn console() -> String {
    let mut document = ConsoleApi::openapi();
    document.merge(ZonePaths::openapi());
    add_scheme(&mut document, "api_key", bearer());
    add_scheme(&mut document, "key", bearer());
    let cookie = ApiKey::Cookie(ApiKeyValue::new(SESSION_COOKIE));
    add_scheme(&mut document, "session", SecurityScheme::ApiKey(cookie));
    to_json(document)
}

/// Of the public port, apart from the game client's downloads.
pub fn public() -> String {
    let mut document = PublicApi::openapi();
    let header = ApiKey::Header(ApiKeyValue::new(KEY_HEADER));
    add_scheme(
        &mut document,
        "master_password",
        SecurityScheme::ApiKey(header),
    );
    add_scheme(&mut document, "metrics_token", bearer());
    add_scheme(&mut document, "manifest_key", bearer());
    to_json(document)
}

fn bearer() -> SecurityScheme {
    SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer))
}

fn add_scheme(document: &mut Document, name: &str, scheme: SecurityScheme) {
    let components = document.components.get_or_insert_default();
    components.add_security_scheme(name, scheme);
}

fn to_json(document: Document) -> String {
    let json = document.to_pretty_json().expect("a document serialises");
    json + "\n"
}
