//! The snapshot from which the gallery is served, so that no answer needs a query. It holds only
//! what anybody may see: public, approved properties, under the names that were approved.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::survey::for_each_placed;
use crate::db::Db;
use crate::poller::queries::{Queries, QueryError};
use crate::property::{Layout, MAX_PLACED, Placed, Privacy, Property, Sums, Tally};

/// What was read longer ago may have gone private since, and is not shown.
const MAX_AGE: Duration = Duration::from_secs(55);
const PROPERTIES_PER_READ: usize = 500;

#[derive(Default)]
pub struct Showcase {
    /// The one that was saved last comes first, and those with nothing to show come last.
    exhibits: Vec<Exhibit>,
    /// `None` until the database has answered.
    read_at: Option<Instant>,
}

#[derive(Clone)]
pub struct Exhibit {
    pub id: i64,
    pub name: String,
    /// The character's name.
    pub builder: String,
    pub world: String,
    pub furnishing: Arc<Furnishing>,
}

pub struct Furnishing {
    pub layout: Layout,
    pub sums: Sums,
    /// Of all its brick-built models, drawn or not.
    pub model_ids: Vec<i64>,
}

impl Showcase {
    pub(super) fn new(exhibits: Vec<Exhibit>, read_at: Instant) -> Self {
        Self {
            exhibits,
            read_at: Some(read_at),
        }
    }

    /// `None` if they cannot be vouched for.
    pub fn exhibits(&self, now: Instant) -> Option<&[Exhibit]> {
        let age = now - self.read_at?;
        (age < MAX_AGE).then_some(&self.exhibits)
    }
}

/// Remembers the exhibits' contents, and reads them again at any sign of a change.
#[derive(Default)]
pub(super) struct Curator {
    /// By the property's id.
    known: HashMap<i64, (Signs, Arc<Furnishing>)>,
}

/// A save changes the first at once. The second follows every change, but later.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Signs {
    last_updated: i64,
    sums: Option<Sums>,
}

impl Signs {
    fn of(property: &Property) -> Self {
        Self {
            last_updated: property.last_updated,
            sums: property.sums,
        }
    }
}

impl Curator {
    pub async fn arrange(
        &mut self,
        mut properties: Vec<Property>,
        queries: &Queries,
    ) -> Result<Vec<Exhibit>, QueryError> {
        properties.retain(|property| property.is_approved && property.privacy == Privacy::Public);
        properties.sort_by_key(|property| std::cmp::Reverse((property.last_updated, property.id)));
        let signs: HashMap<i64, Signs> = properties
            .iter()
            .map(|property| (property.id, Signs::of(property)))
            .collect();
        self.known
            .retain(|id, (known, _)| signs.get(id) == Some(known));

        let unknown: Vec<i64> = signs
            .keys()
            .copied()
            .filter(|id| !self.known.contains_key(id))
            .collect();
        for ids in unknown.chunks(PROPERTIES_PER_READ) {
            for (id, rows) in read_contents(queries, ids).await? {
                self.known
                    .insert(id, (signs[&id], Arc::new(Furnishing::of(&rows))));
            }
        }
        let mut exhibits: Vec<Exhibit> = properties
            .into_iter()
            .filter_map(|property| self.exhibit_of(property))
            .collect();
        exhibits.sort_by_key(|exhibit| exhibit.furnishing.layout.meshes.is_empty());
        Ok(exhibits)
    }

    /// `None` if it has more models than a moderator was shown.
    fn exhibit_of(&self, property: Property) -> Option<Exhibit> {
        let (_, furnishing) = self.known.get(&property.id)?;
        if furnishing.sums.models > MAX_PLACED as i64 {
            return None;
        }
        Some(Exhibit {
            id: property.id,
            world: property.world(),
            name: property.approved_as.unwrap_or(property.naming).name,
            builder: property.owner_name,
            furnishing: furnishing.clone(),
        })
    }
}

/// By the property's id. A list stops one row after [`MAX_PLACED`].
async fn read_contents(
    queries: &Queries,
    ids: &[i64],
) -> Result<HashMap<i64, Vec<Placed>>, QueryError> {
    let mut contents: HashMap<i64, Vec<Placed>> = ids.iter().map(|&id| (id, Vec::new())).collect();
    for_each_placed(queries, Some(ids), |placed| {
        if let Some(rows) = contents.get_mut(&placed.property_id)
            && rows.len() <= MAX_PLACED
        {
            rows.push(placed);
        }
    })
    .await?;
    for rows in contents.values_mut() {
        let look_up = async |db: &Db| db.look_up_models(rows).await;
        queries.query(look_up).await?;
    }
    Ok(contents)
}

impl Furnishing {
    fn of(rows: &[Placed]) -> Self {
        Self {
            layout: Layout::of(rows),
            sums: Tally::of(rows),
            model_ids: rows.iter().filter_map(Placed::model_id).collect(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_is_shown_that_was_not_confirmed_within_the_last_minute() {
        let start = Instant::now();
        let showcase = Showcase::new(Vec::new(), start);
        assert!(showcase.exhibits(start + Duration::from_secs(50)).is_some());
        assert!(showcase.exhibits(start + Duration::from_secs(60)).is_none());
        assert!(Showcase::default().exhibits(start).is_none());
    }
}
