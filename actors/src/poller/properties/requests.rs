//! The messages about properties and weights. None is tried again: whoever sends one reports its
//! failure.

use actix::{Handler, Message};

use crate::db::{HeavyModel, Judged, Judgement, Measure, Placing};
use crate::item::{Folder, Weighed, Weight};
use crate::poller::requests::{Answer, LIST_TIMEOUT};
use crate::poller::{DbPoller, QueryError};
use crate::property::{Contents, LoggedVerdict, Property};

#[derive(Message)]
#[rtype(result = "Result<PropertyList, QueryError>")]
pub struct ReadProperties;

pub struct PropertyList {
    pub has_tables: bool,
    /// By ascending id.
    pub properties: Vec<Property>,
    /// How many placed models belong to none of them.
    pub models_without_property: i64,
}

/// By the property's id. `None` if there is no such property.
#[derive(Message)]
#[rtype(result = "Result<Option<Contents>, QueryError>")]
pub struct ReadContents(pub i64);

/// The latest on a property, newest first.
#[derive(Message)]
#[rtype(result = "Result<Vec<LoggedVerdict>, QueryError>")]
pub struct ReadVerdicts(pub i64);

/// Where the model with this id stands.
#[derive(Message)]
#[rtype(result = "Result<Vec<Placing>, QueryError>")]
pub struct ReadPlacings(pub i64);

#[derive(Message)]
#[rtype(result = "Result<Vec<HeavyModel>, QueryError>")]
pub struct ReadHeaviestModels {
    pub measure: Measure,
    pub limit: usize,
}

/// `None` if the model has never been made.
#[derive(Message)]
#[rtype(result = "Result<Option<Weight>, QueryError>")]
pub struct ReadRecordedWeight(pub Folder);

/// Of a prebuilt model.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub enum RecordWeight {
    Made { lot: i64, weighed: Weighed },
    Failed { lot: i64, problem: String },
}

/// Says for which contents a property's picture has been begun. With `None` it is due again.
#[derive(Message)]
#[rtype(result = "Result<(), QueryError>")]
pub struct SetDrawnKey {
    pub property_id: i64,
    pub key: Option<i64>,
}

#[derive(Message)]
#[rtype(result = "Result<Judged, QueryError>")]
pub struct GiveVerdict(pub Judgement);

impl Handler<ReadProperties> for DbPoller {
    type Result = Answer<PropertyList>;

    fn handle(&mut self, _: ReadProperties, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async |db| {
            Ok(PropertyList {
                has_tables: db.has_property_tables(),
                properties: db.properties().await?,
                models_without_property: db.models_without_property().await?,
            })
        })
    }
}

impl Handler<ReadContents> for DbPoller {
    type Result = Answer<Option<Contents>>;

    fn handle(&mut self, message: ReadContents, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.contents(message.0).await)
    }
}

impl Handler<ReadVerdicts> for DbPoller {
    type Result = Answer<Vec<LoggedVerdict>>;

    fn handle(&mut self, message: ReadVerdicts, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| db.verdicts(message.0).await)
    }
}

impl Handler<ReadPlacings> for DbPoller {
    type Result = Answer<Vec<Placing>>;

    fn handle(&mut self, message: ReadPlacings, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| db.placings(message.0).await)
    }
}

impl Handler<ReadHeaviestModels> for DbPoller {
    type Result = Answer<Vec<HeavyModel>>;

    fn handle(&mut self, message: ReadHeaviestModels, _: &mut Self::Context) -> Self::Result {
        self.answer_within(LIST_TIMEOUT, async move |db| {
            db.heaviest_models(message.measure, message.limit).await
        })
    }
}

impl Handler<ReadRecordedWeight> for DbPoller {
    type Result = Answer<Option<Weight>>;

    fn handle(&mut self, message: ReadRecordedWeight, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.weight(message.0).await)
    }
}

impl Handler<RecordWeight> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: RecordWeight, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| match message {
            RecordWeight::Made { lot, weighed } => {
                db.store_weight(Folder::Prebuilt(lot), Ok(weighed)).await
            }
            RecordWeight::Failed { lot, problem } => {
                db.store_weight(Folder::Prebuilt(lot), Err(&problem)).await
            }
        })
    }
}

impl Handler<SetDrawnKey> for DbPoller {
    type Result = Answer<()>;

    fn handle(&mut self, message: SetDrawnKey, _: &mut Self::Context) -> Self::Result {
        self.answer(async move |db| db.set_drawn_key(message.property_id, message.key).await)
    }
}

impl Handler<GiveVerdict> for DbPoller {
    type Result = Answer<Judged>;

    fn handle(&mut self, message: GiveVerdict, _: &mut Self::Context) -> Self::Result {
        let wake_ups = self.wake_ups.clone();
        self.answer(async move |db| {
            let judged = db.judge(&message.0).await?;
            wake_ups.verdict_given.notify_one();
            Ok(judged)
        })
    }
}
