//! The list of properties.

use std::cmp::Reverse;

use actix_web::{HttpResponse, web};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::PropertyRow;
use crate::http::console::Console;
use crate::http::response::{self, Refusal, RefusalBody};
use crate::poller::{PropertyList, ReadProperties, folded};
use crate::property::{Property, Verdict};

const PAGE_SIZE: usize = 24;

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PropertyQuery {
    /// An id, or part of the name of a property, a character or an account, in any case and with or
    /// without accents.
    search: Option<String>,
    #[param(inline)]
    review: Option<Review>,
    /// Only those of the character with this id.
    #[param(value_type = Option<String>)]
    owner: Option<i64>,
    /// How many to pass over.
    offset: Option<usize>,
}

/// Those that are awaiting review include the public ones that were renamed since their approval.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
enum Review {
    Awaiting,
    Renamed,
    Approved,
    Rejected,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
struct PropertyPage {
    properties: Vec<PropertyRow>,
    /// How many there are on all pages.
    total: usize,
    offset: usize,
    page_size: usize,
    /// How many of all properties await review.
    to_review: usize,
    /// The id of the first of them. Null if there is none.
    #[schema(required)]
    first_to_review: Option<String>,
    /// What the list cannot show, a sentence each.
    notes: Vec<String>,
}

/// Up to 24 properties, the one that was saved last first
///
/// Those awaiting review come in the order in which they are reviewed.
#[utoipa::path(
    get,
    path = "/api/properties",
    operation_id = "properties",
    tag = "properties",
    params(PropertyQuery),
    responses(
        (status = OK, description = "One page", body = PropertyPage),
        (status = "default", description = "A refusal", body = RefusalBody),
    )
)]
pub async fn list(
    console: web::Data<Console>,
    web::Query(query): web::Query<PropertyQuery>,
) -> Result<HttpResponse, Refusal> {
    let all = console.read_properties.send(ReadProperties).await??;
    let search = folded(query.search.as_deref().unwrap_or_default());
    let passes = |property: &&Property| {
        query.owner.is_none_or(|owner| owner == property.owner.0)
            && query.review.is_none_or(|review| review.includes(property))
            && is_found_by(property, &search)
    };
    let mut found: Vec<&Property> = all.properties.iter().filter(passes).collect();
    if query.review != Some(Review::Awaiting) {
        found.sort_by_key(|property| Reverse((property.last_updated, property.id)));
    }

    let offset = query.offset.unwrap_or(0);
    let mut wanted = Vec::new();
    let mut properties = Vec::new();
    for property in found.iter().skip(offset).take(PAGE_SIZE) {
        properties.push(console.describe_property(property, property.sums, &mut wanted));
    }
    console.want_for_page(wanted);
    let mut to_review = all
        .properties
        .iter()
        .filter(|property| property.needs_review());
    Ok(response::json(&PropertyPage {
        properties,
        total: found.len(),
        offset,
        page_size: PAGE_SIZE,
        to_review: to_review.clone().count(),
        first_to_review: to_review.next().map(|property| property.id.to_string()),
        notes: notes_on(&all),
    }))
}

impl Review {
    fn includes(self, property: &Property) -> bool {
        match self {
            Self::Awaiting => property.needs_review(),
            Self::Renamed => property.is_renamed(),
            Self::Approved => property.verdict() == Verdict::Approved,
            Self::Rejected => property.verdict() == Verdict::Rejected,
        }
    }
}

/// `search` is folded.
fn is_found_by(property: &Property, search: &str) -> bool {
    if search.is_empty() {
        return true;
    }
    let names = [
        &property.naming.name,
        &property.owner_name,
        &property.account_name,
    ];
    search
        .parse()
        .is_ok_and(|id: i64| id == property.id || id == property.owner.0)
        || names.into_iter().any(|name| folded(name).contains(search))
}

fn notes_on(list: &PropertyList) -> Vec<String> {
    let mut notes = Vec::new();
    if !list.has_tables {
        notes.push(
            "The game database lacks the table properties or properties_contents, so there are no \
             properties to show. Models are made and served without them."
                .into(),
        );
    }
    if list.models_without_property > 0 {
        notes.push(format!(
            "Placed models that belong to no property: {}. They were saved with property id 0, in \
             a world without a property, or their property is gone.",
            list.models_without_property
        ));
    }
    notes
}
