//! The real binary against real databases over real sockets, all on loopback.
//!
//! Tests assert outcomes within generous deadlines. To show that something does not happen, a test
//! waits for a sign that the server has looked, never for a fixed time. Speed and memory are
//! measured by `scripts/measure.py` instead.
#![cfg(unix)]

/// Runs `fn name(site: Site)` as the tests `name::sqlite` and `name::mariadb`.
macro_rules! on_both_engines {
    ($name:ident) => {
        mod $name {
            use crate::harness::Site;

            #[test]
            fn sqlite() {
                super::$name(Site::sqlite());
            }

            #[test]
            fn mariadb() {
                if let Some(site) = Site::mariadb() {
                    super::$name(site);
                }
            }
        }
    };
}

mod actor_deaths;
mod admin;
mod boot_cfg;
mod browser;
mod commands;
mod connections;
mod console;
mod conversions;
mod convert;
mod costly_models;
mod damage;
mod database_changes;
mod database_faults;
mod database_logins;
mod downloads;
mod fairness;
mod faults;
mod harness;
mod icon_editor;
mod late_schema;
mod layers;
mod limits;
mod link_protocol;
mod machines;
mod master_link;
mod mirror;
mod modular;
mod openapi;
mod output_folder;
mod properties;
mod queue;
mod real_data;
mod released;
#[path = "../tests/core/requirements.rs"]
mod requirements;
mod rollout;
mod settings;
mod silent_connections;
mod stalls;
mod storage;
mod surface;
mod uninstalling;
mod unlit_mesh;
mod zones;
