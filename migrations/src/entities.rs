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
    /// Ours. What a model's nearest level costs a player's machine. It outlasts the model's files.
    weight, "ugc_server_weights", {
        /// 0 for a brick-built model, 2 for a prebuilt one.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        /// The id in `ugc`, or the LOT.
        #[sea_orm(primary_key, auto_increment = false)]
        pub item_id: i64,
        pub bricks: i64,
        pub triangles: i64,
        pub draw_calls: i64,
        pub download_bytes: i64,
        /// In Unix milliseconds; 0 for a prebuilt model that could not be made.
        pub made_at: i64,
        /// Why it could not.
        #[sea_orm(column_type = "Text")]
        pub problem: String,
    }
}

entity! {
    /// Ours. The sums of each property's rows in `properties_contents`, as last counted.
    property_sum, "ugc_server_properties", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub property_id: i64,
        pub models: i64,
        /// How many of them have no weight.
        pub unweighed: i64,
        pub bricks: i64,
        pub triangles: i64,
        pub draw_calls: i64,
        pub download_bytes: i64,
        /// A hash of the rows.
        pub contents_key: i64,
        /// A hash of all that its picture depends on, and what that was when it was last drawn.
        pub picture_key: i64,
        pub drawn_key: i64,
    }
}

// Players' text is kept as UTF-8 in blobs, since the database's character set may be any.

entity! {
    /// Ours. What each approved property was called when we first saw it approved.
    approval, "ugc_server_approvals", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub property_id: i64,
        #[sea_orm(column_type = "Blob")]
        pub name: Vec<u8>,
        #[sea_orm(column_type = "Blob")]
        pub description: Vec<u8>,
    }
}

entity! {
    /// Ours. The log of the verdicts that were given in the console.
    verdict, "ugc_server_verdicts", {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub property_id: i64,
        /// In Unix seconds.
        pub decided_at: i64,
        /// 1 or 0.
        pub approved: i32,
        #[sea_orm(column_type = "Blob")]
        pub reason: Vec<u8>,
        /// The property's, at that time.
        #[sea_orm(column_type = "Blob")]
        pub name: Vec<u8>,
        /// Of the moderator's browser.
        pub address: String,
    }
}

entity! {
    /// Ours. A row for each model that is blocked, or has been.
    block, "ugc_server_blocks", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub model_id: i64,
        /// 1 or 0.
        pub blocked: i32,
        /// In Unix milliseconds.
        pub changed_at: i64,
    }
}

// The next four exist only with an object store. Their times are by the database's clock, in Unix
// milliseconds.

entity! {
    /// Ours. Its one row ties the database to its object store.
    store, "ugc_server_store", {
        /// Always 1.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i32,
        pub database_id: i64,
        /// 0 until a store has been found.
        pub store_id: i64,
        /// The highest `change_number` that has been given out.
        pub last_change: i64,
    }
}

entity! {
    /// Ours. Which record in the object store counts for each folder.
    pointer, "ugc_server_pointers", {
        /// 0 for a model, 1 for a combination, 2 for a prebuilt model, 3 for a property's picture.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub folder_id: i64,
        /// Its SHA-256; empty if the folder has been deleted.
        pub record: String,
        #[sea_orm(unique)]
        pub change_number: i64,
        /// The last change that worlds must hear of.
        pub mesh_change: i64,
        pub changed_at: i64,
        /// JSON.
        #[sea_orm(column_type = "Blob")]
        pub summary: Vec<u8>,
    }
}

entity! {
    /// Ours. A row for each running server, which it renews, and with it all of its leases.
    machine, "ugc_server_machines", {
        /// The `owner` of its leases.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: i64,
        pub seen_at: i64,
        /// JSON.
        #[sea_orm(column_type = "Blob")]
        pub report: Vec<u8>,
    }
}

entity! {
    /// Ours. What somebody is waiting for at one machine, for the others to make first.
    want, "ugc_server_wants", {
        /// 0 for a model, 1 for a car or rocket, 2 for a prebuilt model, 3 for a property's picture,
        /// 4 for a physics file.
        #[sea_orm(primary_key, auto_increment = false)]
        pub kind: i32,
        #[sea_orm(primary_key, auto_increment = false)]
        pub item_id: i64,
        /// The machine that was asked.
        pub machine_id: i64,
        /// Of the client that asked; empty for a page.
        pub address: String,
        pub owner: Option<i64>,
        /// 0 for work for properties that no page of the console shows.
        pub urgent: i32,
        pub wanted_at: i64,
    }
}

// The next four are ours, in the place of DLU's of the same columns. Their entities only create them,
// since the queries must fit DLU's too.

entity! {
    zone_lock, "ugc_server_zone_locks", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub zone_id: i64,
        pub account_id: i64,
        pub locked_at: i64,
    }
}

entity! {
    zone_editor, "ugc_server_zone_editors", {
        #[sea_orm(primary_key, auto_increment = false)]
        pub zone_id: i64,
        #[sea_orm(primary_key, auto_increment = false)]
        pub account_id: i64,
        pub assigned_by: String,
        pub assigned_at: i64,
    }
}

entity! {
    api_key, "ugc_server_api_keys", {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub account_id: i64,
        pub name: String,
        pub note: String,
        /// The SHA-256 of the whole key.
        #[sea_orm(unique, column_type = "Char(Some(64))")]
        pub key_hash: String,
        pub key_prefix: String,
        pub permissions: String,
        pub read_only: i32,
        pub allowed_ips: String,
        pub allowed_paths: String,
        pub rate_limit: i64,
        pub daily_quota: i64,
        pub created_at: i64,
        pub created_by: String,
        pub issued_at: i64,
        pub expires_at: i64,
        pub revoked_at: i64,
        pub revoked_by: String,
        pub last_used_at: i64,
        pub last_ip: String,
        pub request_count: i64,
        pub quota_day: i64,
        pub day_count: i64,
    }
}

entity! {
    audit_entry, "ugc_server_audit_log", {
        #[sea_orm(primary_key)]
        pub id: i64,
        pub account_id: i64,
        pub account_name: String,
        pub action: String,
        #[sea_orm(column_type = "Text")]
        pub description: String,
        pub timestamp: i64,
    }
}

entity! {
    /// The game's mail, without the columns of an attachment, which have defaults. `time_sent` is
    /// unsigned in MySQL, so this is for writing only.
    mail, "mail", {
        #[sea_orm(primary_key)]
        pub id: i32,
        pub sender_id: i64,
        pub sender_name: String,
        pub receiver_id: i64,
        pub receiver_name: String,
        pub time_sent: i64,
        pub subject: String,
        pub body: String,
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
