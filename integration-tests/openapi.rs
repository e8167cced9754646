//! The OpenAPI documents in the repository are generated from the server's own types.

use ugc_server::openapi;

use crate::settings::assert_is_up_to_date;

#[test]
fn the_consoles_document_is_up_to_date() {
    assert_is_up_to_date("actors/web/openapi.json", &openapi::console());
}

#[test]
fn the_public_ports_document_is_up_to_date() {
    assert_is_up_to_date("docs/openapi.json", &openapi::public());
}
