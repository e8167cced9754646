//! DLU's game database as we see it: the tables that we use, finding out which of their columns
//! exist, and the few additions that we make.
//!
//! DLU's own `migration_history` is never read or written. DLU's branches reuse migration numbers,
//! and a row there would make DLU skip a whole file, so the schema's level is found by looking at
//! the tables themselves.

pub mod entities;
mod schema;
pub mod stock;
mod upgrade;
pub mod zones;

pub use schema::Schema;
pub use upgrade::{
    has_all_our_tables, has_tables_for_store, is_usable, upgrade, upgrade_for_store,
};
