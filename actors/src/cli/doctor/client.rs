//! Whether the game client has the bricks and the modules that jobs need.

use ugc_core::client::Client;
use ugc_core::formats::{geometry, nif};

use super::Findings;
use crate::game_client::GameClient;
use crate::settings::Settings;

const KEY: &str = "client_location";
/// The 2x4 brick, which stands for all of them.
const SAMPLE_BRICK: &str = "brickprimitives/lod0/3001.g";
const ROCKET_BUILD_TYPE: i64 = 3;
const CAR_BUILD_TYPE: i64 = 6;

pub fn check(settings: &Settings, findings: &mut Findings) {
    let client = match GameClient::open(settings) {
        Ok(client) => client,
        Err(error) => {
            findings.error_naming_key(KEY, error);
            return;
        }
    };
    let files = client.library.client();
    let layout = if files.is_packed() { "packed" } else { "loose" };
    let folder = files.res().display();
    let message = format!("a {layout} client with brick geometry, in {folder}");
    findings.ok(KEY, message);
    if let Some(warning) = client.warning() {
        let message = format!("{warning}; copy brickdb.zip from a complete client");
        findings.warning(KEY, message);
    }
    check_sample_brick(files, findings);
    check_modules(&client, findings);
}

fn check_sample_brick(files: &Client, findings: &mut Findings) {
    let bytes = match files.read(SAMPLE_BRICK) {
        Ok(Some(bytes)) => bytes,
        // The demo's client has only bricks of its own.
        Ok(None) => return,
        Err(error) => {
            findings.error(KEY, error);
            return;
        }
    };
    if let Err(error) = geometry::read(&bytes) {
        let message = format!(
            "the geometry of the 2x4 brick is damaged ({error}); copy brickprimitives from a \
             complete client"
        );
        findings.error(KEY, message);
    }
}

fn check_modules(client: &GameClient, findings: &mut Findings) {
    let catalog = match client.catalog() {
        Ok(catalog) => catalog,
        Err(error) => {
            findings.warning(KEY, error);
            return;
        }
    };
    let mut listed = 0;
    let mut with_mesh = 0;
    for module in catalog.modules() {
        if !matches!(module.build_type, ROCKET_BUILD_TYPE | CAR_BUILD_TYPE) {
            continue;
        }
        listed += 1;
        if has_mesh(client.library.client(), &module.render_asset) {
            with_mesh += 1;
        }
    }
    if with_mesh == 0 {
        let message = format!(
            "none of the {listed} car and rocket modules has its mesh in the client, so they get \
             no icons; use a complete client"
        );
        findings.warning(KEY, message);
    } else {
        let message = format!(
            "the client database lists {listed} car and rocket modules, and {with_mesh} have their \
             mesh"
        );
        findings.ok(KEY, message);
    }
}

fn has_mesh(files: &Client, asset: &str) -> bool {
    let Ok(Some(bytes)) = files.read(asset) else {
        return false;
    };
    nif::read(&bytes, 0).is_ok()
}
