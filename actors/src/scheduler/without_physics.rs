//! The models whose physics file could not be made. A client that asks for one again gets a 404,
//! instead of starting the same failure once more.

use std::collections::HashSet;

use tokio::sync::watch;

/// Beyond this the list starts afresh, which costs each model on it one more try.
const MAX_MODELS: usize = 4096;

/// Their ids, for HTTP requests to read.
pub type ModelsWithoutPhysics = watch::Receiver<HashSet<i64>>;

#[derive(Default)]
pub struct PhysicsFailures(watch::Sender<HashSet<i64>>);

impl PhysicsFailures {
    pub fn subscribe(&self) -> ModelsWithoutPhysics {
        self.0.subscribe()
    }

    pub(super) fn add(&self, model_id: i64) {
        self.0.send_modify(|ids| {
            if ids.len() == MAX_MODELS {
                ids.clear();
            }
            ids.insert(model_id);
        });
    }

    pub(super) fn forget_all(&self) {
        self.0.send_modify(HashSet::clear);
    }
}
