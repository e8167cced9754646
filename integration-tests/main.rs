//! The real binary against real databases over real sockets, all on loopback.
//!
//! Tests assert outcomes within generous deadlines. Times, CPU windows and memory are `scripts/measure.py`'s.
#![cfg(unix)]

/// Declares a test for each engine.
macro_rules! on_both_engines {
    ($(fn $name:ident($site:pat_param) $body:block)*) => {$(
        mod $name {
            use super::*;

            fn run($site: Site) $body

            #[test]
            fn sqlite() {
                run(Site::sqlite());
            }

            #[test]
            fn mariadb() {
                Site::mariadb().map(run);
            }
        }
    )*};
}

mod admin;
mod browser;
mod commands;
mod console;
mod database_faults;
mod downloads;
mod faults;
mod harness;
mod late_schema;
mod limits;
mod link_protocol;
mod master_link;
mod modular;
mod queue;
mod real_data;
mod released;
#[path = "../tests/core/requirements.rs"]
mod requirements;
mod settings;
mod storage;
mod surface;
