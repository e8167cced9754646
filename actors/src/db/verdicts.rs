//! A moderator's verdict, and our records of what was approved and decided.

use std::collections::HashMap;

use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::sea_query::{Expr, ExprTrait, OnConflict, Query};
use sea_orm::{
    ColumnTrait, ConnectionTrait, DatabaseTransaction, DbErr, EntityTrait, QueryFilter, QueryOrder,
    QuerySelect, QueryTrait,
};
use ugc_migrations::entities::{approval, mail, verdict};

use super::Db;
use super::open_error::is_unstorable_text;
use super::properties::PROPERTIES;
use crate::item::unix_now;
use crate::property::{Decision, LoggedVerdict, MAIL_SUBJECT, Naming, Property, Reason};

const ROWS_PER_WRITE: usize = 100;
/// A property's page shows no more.
const MAX_LOGGED: u64 = 20;
/// No character has the id, so nobody can answer.
const SENDER_ID: i64 = 0;
const SENDER_NAME: &str = "Moderator";

pub struct Judgement {
    pub property_id: i64,
    /// Of the property as the moderator saw it.
    pub token: String,
    pub decision: Decision,
    /// Of the moderator's browser.
    pub address: String,
}

pub enum Judged {
    Recorded {
        name: String,
        is_mailed: bool,
    },
    // With any of these, nothing was written.
    ChangedMeanwhile,
    NoSuchProperty,
    /// DLU sets no character set, so an old MySQL table holds only Latin-1.
    UnstorableReason,
}

impl Db {
    /// The verdict, its mail and its entry in the log are written together or not at all.
    pub async fn judge(&self, judgement: &Judgement) -> Result<Judged, DbErr> {
        match self.write_verdict(judgement).await {
            Err(error) if is_unstorable_text(&error) => Ok(Judged::UnstorableReason),
            result => result,
        }
    }

    async fn write_verdict(&self, judgement: &Judgement) -> Result<Judged, DbErr> {
        if !self.has_property_tables() {
            return Ok(Judged::NoSuchProperty);
        }
        let id = judgement.property_id;
        let transaction = self.begin().await?;
        // SQLite has no such clause, and needs none: our transactions lock the whole file.
        let mut lock = Query::select();
        lock.from(PROPERTIES)
            .column("id")
            .and_where(has_id(id))
            .lock_exclusive();
        transaction.query_all(&lock).await?;

        let Some(contents) = self.read_bare_contents(&transaction, id).await? else {
            return Ok(Judged::NoSuchProperty);
        };
        let log = self.read_verdicts(&transaction, id).await?;
        if contents.review_token(log.first()) != judgement.token {
            return Ok(Judged::ChangedMeanwhile);
        }
        let property = contents.property;
        let mut is_mailed = false;
        match &judgement.decision {
            Decision::Approve => {
                set_verdict(&transaction, id, None).await?;
                upsert_approvals(&transaction, &[&property], true).await?;
            }
            Decision::Reject(reason) => {
                set_verdict(&transaction, id, Some(reason)).await?;
                delete_approvals(&transaction, &[id]).await?;
                is_mailed = self.mail_owner(&transaction, &property, reason).await?;
            }
        }
        log_verdict(&transaction, &property, judgement).await?;
        transaction.commit().await?;
        let name = property.naming.name;
        Ok(Judged::Recorded { name, is_mailed })
    }

    /// Returns `false` if there is no mail, or nobody to get it.
    async fn mail_owner(
        &self,
        transaction: &DatabaseTransaction,
        property: &Property,
        reason: &Reason,
    ) -> Result<bool, DbErr> {
        if !self.schema().has_table("mail") || property.owner_name.is_empty() {
            return Ok(false);
        }
        let letter = mail::ActiveModel {
            id: NotSet,
            sender_id: Set(SENDER_ID),
            sender_name: Set(SENDER_NAME.into()),
            receiver_id: Set(property.owner.0),
            receiver_name: Set(property.owner_name.clone()),
            time_sent: Set(unix_now()),
            subject: Set(MAIL_SUBJECT.into()),
            body: Set(reason.mail_about(property)),
        };
        mail::Entity::insert(letter)
            .exec_without_returning(transaction)
            .await?;
        Ok(true)
    }

    /// The latest, newest first.
    pub async fn verdicts(&self, property_id: i64) -> Result<Vec<LoggedVerdict>, DbErr> {
        self.read_verdicts(&self.reader, property_id).await
    }

    async fn read_verdicts(
        &self,
        connection: &impl ConnectionTrait,
        property_id: i64,
    ) -> Result<Vec<LoggedVerdict>, DbErr> {
        if !self.schema().has_table("ugc_server_verdicts") {
            return Ok(Vec::new());
        }
        let find = verdict::Entity::find()
            .filter(verdict::Column::PropertyId.eq(property_id))
            .order_by_desc(verdict::Column::Id)
            .limit(MAX_LOGGED);
        let logged = |row: verdict::Model| LoggedVerdict {
            id: row.id,
            decided_at: row.decided_at,
            approved: row.approved != 0,
            reason: String::from_utf8_lossy(&row.reason).into_owned(),
            name: String::from_utf8_lossy(&row.name).into_owned(),
            address: row.address,
        };
        Ok(find
            .all(connection)
            .await?
            .into_iter()
            .map(logged)
            .collect())
    }

    fn has_approvals(&self) -> bool {
        self.schema().has_table("ugc_server_approvals")
    }

    pub(super) async fn read_approvals(
        &self,
        connection: &impl ConnectionTrait,
        only: Option<i64>,
    ) -> Result<HashMap<i64, Naming>, DbErr> {
        let mut approvals = HashMap::new();
        if !self.has_approvals() {
            return Ok(approvals);
        }
        let find = approval::Entity::find().apply_if(only, |find, id| {
            find.filter(approval::Column::PropertyId.eq(id))
        });
        for row in find.all(connection).await? {
            let naming = Naming {
                name: String::from_utf8_lossy(&row.name).into_owned(),
                description: String::from_utf8_lossy(&row.description).into_owned(),
            };
            approvals.insert(row.property_id, naming);
        }
        Ok(approvals)
    }

    /// Records the approvals that were given in the game or by another tool, and drops those that
    /// have ended.
    pub async fn follow_approvals(&self, properties: &[Property]) -> Result<(), DbErr> {
        if !self.has_approvals() {
            return Ok(());
        }
        let mut given = Vec::new();
        let mut ended = Vec::new();
        for property in properties {
            match (property.is_approved, &property.approved_as) {
                (true, None) => given.push(property),
                (false, Some(_)) => ended.push(property.id),
                _ => {}
            }
        }
        upsert_approvals(&self.writer, &given, false).await?;
        delete_approvals(&self.writer, &ended).await
    }

    /// For properties that are gone.
    pub async fn forget_approvals(&self, property_ids: &[i64]) -> Result<(), DbErr> {
        delete_approvals(&self.writer, property_ids).await
    }
}

fn has_id(property_id: i64) -> Expr {
    Expr::col((PROPERTIES, "id")).eq(property_id)
}

/// Without a reason, the property is approved. Its privacy stays either way.
async fn set_verdict(
    transaction: &DatabaseTransaction,
    property_id: i64,
    rejection: Option<&Reason>,
) -> Result<(), DbErr> {
    let mut update = Query::update();
    update
        .table(PROPERTIES)
        .value("mod_approved", i32::from(rejection.is_none()))
        .value("rejection_reason", rejection.map_or("", Reason::as_str))
        .and_where(has_id(property_id));
    transaction.execute(&update).await?;
    Ok(())
}

async fn log_verdict(
    transaction: &DatabaseTransaction,
    property: &Property,
    judgement: &Judgement,
) -> Result<(), DbErr> {
    let reason = match &judgement.decision {
        Decision::Approve => None,
        Decision::Reject(reason) => Some(reason.as_str()),
    };
    let row = verdict::ActiveModel {
        id: NotSet,
        property_id: Set(property.id),
        decided_at: Set(unix_now()),
        approved: Set(reason.is_none().into()),
        reason: Set(reason.unwrap_or_default().into()),
        name: Set(property.naming.name.clone().into()),
        address: Set(judgement.address.clone()),
    };
    verdict::Entity::insert(row)
        .exec_without_returning(transaction)
        .await?;
    Ok(())
}

async fn upsert_approvals(
    connection: &impl ConnectionTrait,
    properties: &[&Property],
    replaces: bool,
) -> Result<(), DbErr> {
    let mut on_conflict = OnConflict::column(approval::Column::PropertyId);
    if replaces {
        on_conflict.update_columns([approval::Column::Name, approval::Column::Description]);
    } else {
        on_conflict.do_nothing_on([approval::Column::PropertyId]);
    }
    for properties in properties.chunks(ROWS_PER_WRITE) {
        let rows = properties.iter().map(|property| approval::ActiveModel {
            property_id: Set(property.id),
            name: Set(property.naming.name.clone().into()),
            description: Set(property.naming.description.clone().into()),
        });
        let insert = approval::Entity::insert_many(rows).on_conflict(on_conflict.clone());
        insert.exec_without_returning(connection).await?;
    }
    Ok(())
}

async fn delete_approvals(
    connection: &impl ConnectionTrait,
    property_ids: &[i64],
) -> Result<(), DbErr> {
    for ids in property_ids.chunks(ROWS_PER_WRITE) {
        let delete = approval::Entity::delete_many();
        let delete = delete.filter(approval::Column::PropertyId.is_in(ids.iter().copied()));
        delete.exec(connection).await?;
    }
    Ok(())
}
