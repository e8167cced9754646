//! The API keys for zone publishing, and the accounts that own them.

use std::net::IpAddr;

use sea_orm::sea_query::{Expr, ExprTrait, Order, Query};
use sea_orm::{ConnectionTrait, DbErr, FromQueryResult};
use ugc_migrations::zones::KEYS;

use super::Db;
use super::values::Text;
use crate::digest::Digest;
use crate::item::unix_now;
use crate::zone_access::{Account, ApiKey, KeyText, SCOPE, SECONDS_PER_DAY};

const ACCOUNTS: &str = "accounts";
/// Stands where DLU has the name of the account that made or revoked a key.
const COMMAND_LINE: &str = "[shell]";

pub struct NewKey<'a> {
    pub text: &'a KeyText,
    pub account_id: i64,
    pub name: &'a str,
    pub is_read_only: bool,
    pub expires_at: i64,
}

#[derive(FromQueryResult)]
struct KeyRow {
    id: i64,
    account_id: i64,
    name: Text,
    key_prefix: Text,
    permissions: Text,
    allowed_ips: Text,
    allowed_paths: Text,
    read_only: i64,
    rate_limit: i64,
    daily_quota: i64,
    quota_day: i64,
    day_count: i64,
    issued_at: i64,
    expires_at: i64,
    revoked_at: i64,
    last_used_at: i64,
}

const KEY_TEXTS: [&str; 5] = [
    "name",
    "key_prefix",
    "permissions",
    "allowed_ips",
    "allowed_paths",
];
const KEY_NUMBERS: [&str; 11] = [
    "id",
    "account_id",
    "read_only",
    "rate_limit",
    "daily_quota",
    "quota_day",
    "day_count",
    "issued_at",
    "expires_at",
    "revoked_at",
    "last_used_at",
];

impl Db {
    /// With its owner as the database has that now.
    pub async fn key_with_hash(&self, hash: Digest) -> Result<Option<ApiKey>, DbErr> {
        let has_hash = Expr::col("key_hash").eq(hash.to_string());
        Ok(self.keys_where(has_hash).await?.pop())
    }

    /// Those that may publish zones, the oldest first.
    pub async fn zone_keys(&self) -> Result<Vec<ApiKey>, DbErr> {
        let mut keys = self
            .keys_where(Expr::col("permissions").like("%publish%"))
            .await?;
        keys.retain(ApiKey::has_scope);
        Ok(keys)
    }

    async fn keys_where(&self, condition: Expr) -> Result<Vec<ApiKey>, DbErr> {
        let Some(table) = KEYS.name_in(&self.schema()) else {
            return Ok(Vec::new());
        };
        let mut query = Query::select();
        query.from(table).columns(KEY_TEXTS).and_where(condition);
        for column in KEY_NUMBERS {
            query.expr_as(self.integer(table, column), column);
        }
        query.order_by("id", Order::Asc);
        let mut keys = Vec::new();
        for row in self.select::<KeyRow>(&query).await? {
            keys.push(ApiKey {
                id: row.id,
                owner: self.account_with_id(row.account_id).await?,
                name: row.name.0,
                prefix: row.key_prefix.0,
                permissions: row.permissions.0,
                allowed_ips: row.allowed_ips.0,
                allowed_paths: row.allowed_paths.0,
                is_read_only: row.read_only != 0,
                rate_limit: row.rate_limit,
                daily_quota: row.daily_quota,
                quota_day: row.quota_day,
                day_count: row.day_count,
                issued_at: row.issued_at,
                expires_at: row.expires_at,
                revoked_at: row.revoked_at,
                last_used_at: row.last_used_at,
            });
        }
        Ok(keys)
    }

    pub async fn add_key(&self, key: &NewKey<'_>) -> Result<(), DbErr> {
        let now = unix_now();
        let mut values: Vec<(&str, Expr)> = vec![
            ("account_id", key.account_id.into()),
            ("name", key.name.into()),
            ("key_hash", key.text.hash().to_string().into()),
            ("key_prefix", key.text.prefix().into()),
            ("permissions", SCOPE.into()),
            ("read_only", i32::from(key.is_read_only).into()),
            ("created_at", now.into()),
            ("created_by", COMMAND_LINE.into()),
            ("issued_at", now.into()),
            ("expires_at", key.expires_at.into()),
        ];
        for text in [
            "note",
            "allowed_ips",
            "allowed_paths",
            "revoked_by",
            "last_ip",
        ] {
            values.push((text, "".into()));
        }
        for number in ["rate_limit", "daily_quota", "revoked_at", "last_used_at"] {
            values.push((number, 0.into()));
        }
        values.extend(["request_count", "quota_day", "day_count"].map(|count| (count, 0.into())));
        let insert = super::zones::insert(self.zone_table(KEYS)?, values);
        self.writer.execute(&insert).await?;
        Ok(())
    }

    pub async fn revoke_key(&self, id: i64) -> Result<(), DbErr> {
        let mut update = Query::update();
        update
            .table(self.zone_table(KEYS)?)
            .value("revoked_at", unix_now())
            .value("revoked_by", COMMAND_LINE)
            .and_where(Expr::col("id").eq(id));
        self.writer.execute(&update).await?;
        Ok(())
    }

    pub async fn count_key_use(&self, id: i64, address: IpAddr) -> Result<(), DbErr> {
        let now = unix_now();
        let today = now / SECONDS_PER_DAY;
        let is_same_day = Expr::col("quota_day").eq(today);
        let day_count = Expr::case(is_same_day, Expr::col("day_count").add(1)).finally(1);
        let mut update = Query::update();
        // MySQL assigns from left to right, so the count must come before the day.
        update
            .table(self.zone_table(KEYS)?)
            .value("day_count", day_count)
            .value("quota_day", today)
            .value("request_count", Expr::col("request_count").add(1))
            .value("last_used_at", now)
            .value("last_ip", address.to_canonical().to_string())
            .and_where(Expr::col("id").eq(id));
        self.writer.execute(&update).await?;
        Ok(())
    }

    pub(super) async fn account_with_id(&self, id: i64) -> Result<Option<Account>, DbErr> {
        Ok(self.accounts_where(Expr::col("id").eq(id)).await?.pop())
    }

    /// In any letter case, unless several differ only in that.
    pub async fn account_named(&self, name: &str) -> Result<Option<Account>, DbErr> {
        let mut accounts = self.accounts_where(Expr::col("name").is_not_null()).await?;
        accounts.retain(|account| super::folded(&account.name) == super::folded(name));
        if accounts.len() > 1 {
            accounts.retain(|account| account.name == name);
        }
        Ok(accounts.pop())
    }

    async fn accounts_where(&self, condition: Expr) -> Result<Vec<Account>, DbErr> {
        #[derive(FromQueryResult)]
        struct Row {
            id: i64,
            name: Text,
            gm_level: i64,
            banned: i64,
            locked: i64,
            sessions_valid_after: Option<i64>,
        }

        let schema = self.schema();
        if !schema.has_column(ACCOUNTS, "gm_level") {
            return Ok(Vec::new());
        }
        let mut query = Query::select();
        query.from(ACCOUNTS).column("name").and_where(condition);
        for column in ["id", "gm_level", "banned", "locked"] {
            query.expr_as(self.integer(ACCOUNTS, column), column);
        }
        let later_column = "sessions_valid_after";
        if schema.has_column(ACCOUNTS, later_column) {
            query.expr_as(self.integer(ACCOUNTS, later_column), later_column);
        } else {
            query.expr_as(Expr::null(), later_column);
        }
        let account = |row: Row| Account {
            id: row.id,
            name: row.name.0,
            gm_level: row.gm_level,
            is_barred: row.banned != 0 || row.locked != 0,
            sessions_valid_after: row.sessions_valid_after.unwrap_or(0),
        };
        Ok(self
            .select(&query)
            .await?
            .into_iter()
            .map(account)
            .collect())
    }
}
