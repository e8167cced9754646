//! The files of the console's and the gallery's pages, which are embedded in the binary.

use actix_web::{HttpRequest, HttpResponse, web};
use rust_embed::Embed;

use crate::http::content::{Content, ContentHeaders};
use crate::http::response::Refusal;

pub const CONTENT_SECURITY_POLICY: &str =
    "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'";

#[derive(Embed)]
#[folder = "web"]
#[include = "*.html"]
#[include = "*.css"]
#[include = "*.js"]
#[include = "*.svg"]
#[include = "openapi.json"]
struct Assets;

pub async fn index(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    respond(&request, "index.html")
}

pub async fn openapi(request: HttpRequest) -> Result<HttpResponse, Refusal> {
    respond(&request, "openapi.json")
}

pub async fn asset(request: HttpRequest, name: web::Path<String>) -> Result<HttpResponse, Refusal> {
    respond(&request, &name)
}

pub fn respond(request: &HttpRequest, name: &str) -> Result<HttpResponse, Refusal> {
    let file = Assets::get(name).ok_or(Refusal::NoSuchThing)?;
    let content = Content::memory(file.data.into_owned());
    Ok(content.respond(request, ContentHeaders::revalidated(name)))
}
