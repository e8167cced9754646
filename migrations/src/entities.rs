//! The tables whose columns are the same at every schema level that has them.
//!
//! `ugc` and `ugc_modular_build` have no entities: an entity fails every query while one of its
//! columns is missing, and theirs come and go with DLU's version.

macro_rules! entity {
    ($(#[$doc:meta])* $module:ident, $table:literal, { $($fields:tt)* }) => {
        $(#[$doc])*
        pub mod $module {
            use sea_orm::entity::prelude::*;

            #[derive(Clone, Debug, PartialEq, Eq, DeriveEntityModel)]
            #[sea_orm(table_name = $table)]
            pub struct Model { $($fields)* }

            #[derive(Clone, Copy, Debug, EnumIter, DeriveRelation)]
            pub enum Relation {}

            impl ActiveModelBehavior for ActiveModel {}
        }
    };
}

entity! {
    /// Ours. A row for each job that is running, or was when its server died.
    lease, "ugc_server_leases", {
        /// 0 for a model, 1 for a car or rocket.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub item_id: i64,
        /// The server that holds it.
        pub owner: i64,
        /// 1 if no other job ran beside it.
        pub alone: i32,
    }
}

entity! {
    /// Ours. A row for each stored folder whose icon is to be drawn again.
    redraw, "ugc_server_redraws", {
        /// 0 for a model, 1 for the combination of a car or rocket.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub folder_id: i64,
        /// In Unix seconds.
        pub requested_at: i64,
    }
}

entity! {
    /// The worlds hand these to clients, which download a file only if their own copy differs.
    file_checksum, "ugc_file_checksums", {
        /// 0 for a model, 1 for a combination of modules.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub storage_id: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub file: String,
        pub md5: String,
        /// Unsigned in MySQL, so this is for writing only.
        pub size: i64,
    }
}

entity! {
    /// The dashboard's icon presets.
    icon_preset, "ugc_icon_settings", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub target: String,
        pub params: String,
    }
}

entity! {
    /// One successful make of a model, for the dashboard. Its counts are unsigned in MySQL, so this
    /// is for writing only.
    process_run, "ugc_process_runs", {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub ugc_id: i64,
        pub made_at: i64,
        pub options: String,
        pub process_ms: i64,
        pub process_cpu_ms: i64,
        pub hsr_ms: i64,
        pub ao_ms: i64,
        pub icon_ms: i64,
        pub bricks: i64,
        pub triangles_before: i64,
        pub triangles: i64,
    }
}

entity! {
    /// Where the master listens. It replaces its row at every start.
    server, "servers", {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub name: String,
        pub ip: String,
        pub port: i64,
        pub master_password: Option<String>,
    }
}

entity! {
    /// The dashboard's settings page.
    server_config, "server_config", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub file: String,
        #[sea_orm(primary_key, auto_increment = false)]
        pub name: String,
        pub file_value: Option<String>,
        pub file_source: String,
        pub web_value: Option<String>,
        pub web_wins: i32,
        pub secret: i32,
        pub description: Option<String>,
        pub seen_at: i64,
    }
}
