//! What the master and the dashboard leave in the database for us: the master's address, settings and icon presets.

use std::collections::HashMap;

use sea_orm::sea_query::OnConflict;
use sea_orm::{
    ActiveValue::NotSet, ActiveValue::Set, ColumnTrait, Condition, DbErr, EntityTrait, QueryFilter,
    QueryOrder,
};
use serde_json::{Map, Value};
use ugc_migrations::entities::{icon_preset, server, server_config};

use super::Db;
use crate::item::unix_now;
use crate::settings::{OWN_FILE, SHARED_FILE, Secret, Sources, WebValue, is_local_only, is_secret};

/// The width of `server_config.name` in MySQL.
const MAX_KEY_BYTES: usize = 128;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Master {
    pub host: String,
    pub port: u16,
    /// Of the link, and the key of the admin routes. It changes at every start of the master.
    pub password: Secret,
}

/// Icon parameters by target.
pub type Presets = HashMap<String, Map<String, Value>>;

impl Db {
    pub async fn master(&self) -> Result<Option<Master>, DbErr> {
        if !self.schema().has_column("servers", "master_password") {
            return Ok(None);
        }
        let row = server::Entity::find()
            .filter(server::Column::Name.eq("master"))
            .order_by_asc(server::Column::Id)
            .one(&self.reader)
            .await?;
        Ok(row.map(|row| Master {
            host: row.ip,
            port: row.port as u16,
            password: Secret::new(row.master_password.unwrap_or_default()),
        }))
    }

    /// The target's own preset and those of all build types. Broken ones are left out.
    pub async fn icon_presets(&self, target: &str) -> Result<Presets, DbErr> {
        if !self.schema().has_table("ugc_icon_settings") {
            return Ok(Presets::new());
        }
        // A range rather than LIKE, so that the primary key serves it: "e" is the letter after "d".
        let wanted = Condition::any()
            .add(icon_preset::Column::Target.eq(target))
            .add(icon_preset::Column::Target.between("kind:build", "kind:buile"));
        let rows = icon_preset::Entity::find()
            .filter(wanted)
            .all(&self.reader)
            .await?;
        Ok(rows
            .into_iter()
            .filter_map(|row| Some((row.target, serde_json::from_str(&row.params).ok()?)))
            .collect())
    }

    pub async fn web_values(&self) -> Result<Vec<WebValue>, DbErr> {
        if !self.schema().has_table("server_config") {
            return Ok(Vec::new());
        }
        let rows = server_config::Entity::find()
            .filter(server_config::Column::WebValue.is_not_null())
            .all(&self.reader)
            .await?;
        Ok(rows
            .into_iter()
            .filter_map(|row| {
                Some(WebValue {
                    file: row.file,
                    key: row.name,
                    value: row.web_value?,
                    wins: row.web_wins != 0,
                })
            })
            .collect())
    }

    /// Tells the dashboard's settings page what our two files hold. Its own columns are left alone.
    pub async fn report_settings(&self, sources: &Sources) -> Result<(), DbErr> {
        use server_config::Column;
        if !self.schema().has_table("server_config") {
            return Ok(());
        }
        let entries = || {
            [OWN_FILE, SHARED_FILE]
                .into_iter()
                .flat_map(|file| sources.entries(file).iter().map(move |entry| (file, entry)))
        };
        for described in [true, false] {
            let wanted = entries().filter(|(_, entry)| {
                entry.description.is_empty() != described
                    && !is_local_only(&entry.key)
                    && entry.key.len() <= MAX_KEY_BYTES
            });
            let rows: Vec<_> = wanted
                .map(|(file, entry)| {
                    let (from_environment, secret) =
                        (sources.in_environment(&entry.key), is_secret(&entry.key));
                    server_config::ActiveModel {
                        file: Set(file.into()),
                        name: Set(entry.key.clone()),
                        file_value: Set(
                            (!secret).then(|| from_environment.unwrap_or(&entry.value).to_owned())
                        ),
                        file_source: Set(if from_environment.is_some() {
                            "env"
                        } else {
                            "file"
                        }
                        .into()),
                        secret: Set(secret.into()),
                        description: Set(described.then(|| entry.description.clone())),
                        seen_at: Set(unix_now()),
                        web_value: NotSet,
                        web_wins: NotSet,
                    }
                })
                .collect();
            let ours = [
                Column::FileValue,
                Column::FileSource,
                Column::Secret,
                Column::SeenAt,
            ]
            .into_iter()
            .chain(described.then_some(Column::Description));
            let update = OnConflict::columns([Column::File, Column::Name])
                .update_columns(ours)
                .to_owned();
            for rows in rows.chunks(100) {
                server_config::Entity::insert_many(rows.to_vec())
                    .on_conflict(update.clone())
                    .exec_without_returning(&self.writer)
                    .await?;
            }
        }
        Ok(())
    }
}
