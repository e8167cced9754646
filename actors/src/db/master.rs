//! The row in `servers` that says where DLU's master listens.

use sea_orm::{ColumnTrait, DbErr, EntityTrait, QueryFilter, QueryOrder};
use ugc_migrations::entities::server;

use super::Db;
use crate::settings::Secret;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Master {
    pub host: String,
    pub port: u16,
    /// The link's password, and the key of the admin routes. It changes at each start of the
    /// master.
    pub password: Secret,
}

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
}
