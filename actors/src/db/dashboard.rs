//! What we share with DLU's dashboard through the database: its settings page and its icon presets.

use std::collections::HashMap;

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::OnConflict;
use sea_orm::{ColumnTrait, Condition, DbErr, EntityTrait, QueryFilter};
use serde_json::{Map, Value};
use ugc_migrations::entities::{icon_preset, server_config};

use super::Db;
use super::optional::OptionalUse;
use crate::item::unix_now;
use crate::settings::ini::Entry;
use crate::settings::{OWN_FILE, SHARED_FILE, Sources, WebValue, is_local_only, is_secret};

/// The width of `server_config.name` in MySQL.
const MAX_KEY_BYTES: usize = 128;
const SETTINGS_PER_WRITE: usize = 100;

/// Icon parameters by what they are for, such as `model:<id>` or `kind:build<type>`.
pub type IconPresets = HashMap<String, Map<String, Value>>;

impl Db {
    /// The target's own preset and those of all build types, or else all presets. One that is no
    /// JSON object is left out, with a warning the first time.
    pub async fn icon_presets(&self, target: Option<&str>) -> Result<IconPresets, DbErr> {
        let mut presets = IconPresets::new();
        if !self.schema().has_table("ugc_icon_settings") {
            return Ok(presets);
        }
        let mut query = icon_preset::Entity::find();
        if let Some(target) = target {
            // A range, which unlike LIKE the primary key serves: "e" is the letter after "d".
            let is_wanted = Condition::any()
                .add(icon_preset::Column::Target.eq(target))
                .add(icon_preset::Column::Target.between("kind:build", "kind:buile"));
            query = query.filter(is_wanted);
        }
        let rows =
            self.unless_broken(OptionalUse::ReadIconPresets, query.all(&self.reader).await)?;
        for row in rows.unwrap_or_default() {
            if let Ok(parameters) = serde_json::from_str(&row.params) {
                presets.insert(row.target, parameters);
            } else {
                self.warn_of_broken_preset(row.target);
            }
        }
        Ok(presets)
    }

    /// The values that staff have set on the dashboard's settings page.
    pub async fn web_values(&self) -> Result<Vec<WebValue>, DbErr> {
        let mut values = Vec::new();
        if !self.schema().has_table("server_config") {
            return Ok(values);
        }
        let is_set = server_config::Column::WebValue.is_not_null();
        let query = server_config::Entity::find().filter(is_set);
        let rows = query.all(&self.reader).await;
        let rows = self.unless_broken(OptionalUse::ReadDashboardValues, rows)?;
        for row in rows.unwrap_or_default() {
            values.push(WebValue {
                file: row.file,
                key: row.name,
                value: row.web_value.unwrap_or_default(),
                wins: row.web_wins != 0,
            });
        }
        Ok(values)
    }

    /// Tells the settings page what our two ini files hold. Its own columns are left alone.
    pub async fn report_settings(&self, sources: &Sources) -> Result<(), DbErr> {
        use server_config::Column::{Description, FileSource, FileValue, Secret, SeenAt};

        if !self.schema().has_table("server_config") {
            return Ok(());
        }
        let mut described = Vec::new();
        let mut undescribed = Vec::new();
        for file in [OWN_FILE, SHARED_FILE] {
            for entry in sources.entries(file) {
                if is_local_only(&entry.key) || entry.key.len() > MAX_KEY_BYTES {
                    continue;
                }
                let row = setting_row(sources, file, entry);
                if entry.description.is_empty() {
                    undescribed.push(row);
                } else {
                    described.push(row);
                }
            }
        }
        // A key without a comment above it keeps whatever description the dashboard has.
        let columns = [FileValue, FileSource, Secret, SeenAt];
        self.upsert_settings(&undescribed, &columns).await?;
        let columns = [FileValue, FileSource, Secret, SeenAt, Description];
        self.upsert_settings(&described, &columns).await
    }

    /// Of a row that exists, only `columns` are written.
    async fn upsert_settings(
        &self,
        rows: &[server_config::ActiveModel],
        columns: &[server_config::Column],
    ) -> Result<(), DbErr> {
        let primary_key = [server_config::Column::File, server_config::Column::Name];
        let mut update = OnConflict::columns(primary_key);
        update.update_columns(columns.iter().copied());
        for rows in rows.chunks(SETTINGS_PER_WRITE) {
            let written = server_config::Entity::insert_many(rows.to_vec())
                .on_conflict(update.clone())
                .exec_without_returning(&self.writer)
                .await;
            self.unless_broken(OptionalUse::ReportSettings, written)?;
        }
        Ok(())
    }
}

fn setting_row(sources: &Sources, file: &str, entry: &Entry) -> server_config::ActiveModel {
    let (value, origin) = match sources.in_environment(&entry.key) {
        Some(value) => (value, "env"),
        None => (entry.value.as_str(), "file"),
    };
    let is_secret = is_secret(&entry.key);
    let shown_value = if is_secret { None } else { Some(value.into()) };
    let description = Some(entry.description.clone()).filter(|text| !text.is_empty());
    server_config::ActiveModel {
        file: Set(file.into()),
        name: Set(entry.key.clone()),
        file_value: Set(shown_value),
        file_source: Set(origin.into()),
        secret: Set(is_secret.into()),
        description: Set(description),
        seen_at: Set(unix_now()),
        web_value: NotSet,
        web_wins: NotSet,
    }
}
