//! The root and the buckets. They come from the rows' states and the folders' versions, so no file is
//! read for them.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt::Write;
use std::sync::Arc;
use std::time::{Duration, Instant};

use actix_web::web::{self, Bytes};
use tokio::sync::Mutex;

use super::{Call, Denial};
use crate::content_manifest::{BUCKETS, Bucket, BucketSummary, Root, VERSION};
use crate::digest::Digest;
use crate::item::{Item, Kind};
use crate::poller::{QueryError, ReadAllRows, RowState};
use crate::storage::ListVersions;

/// The rows are read again only after this many times as long as reading them took. Folders and
/// blocks are looked at each time, since they are in memory.
const REST_FACTOR: u32 = 50;
const LONGEST_REST: Duration = Duration::from_secs(60);

/// Requests take turns, so that several mirrors cost no more memory than one.
#[derive(Default)]
pub struct Trees(Mutex<Cache>);

#[derive(Default)]
struct Cache {
    rows: Option<Rows>,
    tree: Option<Arc<Tree>>,
}

struct Rows {
    all: Arc<Vec<RowState>>,
    good_until: Instant,
}

/// The documents, as they are sent.
pub(super) struct Tree {
    pub root: Bytes,
    pub digest: Digest,
    pub buckets: HashMap<u16, Bytes>,
}

pub(super) async fn last(call: Call<'_>) -> Result<Arc<Tree>, Denial> {
    let cached = call.routes.trees.0.lock().await.tree.clone();
    match cached {
        Some(tree) => Ok(tree),
        None => fresh(call).await,
    }
}

pub(super) async fn fresh(call: Call<'_>) -> Result<Arc<Tree>, Denial> {
    let mut cache = call.routes.trees.0.lock().await;
    let parts = call.downloader.parts;
    let settings = parts.settings.current();
    let rows = rows(call, &mut cache.rows).await?;
    let versions = call.routes.list_versions.send(ListVersions).await;
    let versions = versions.ok().flatten();
    let versions =
        versions.filter(|_| !settings.machines.has_store() || parts.stored_files.knows_store());
    let versions = versions.ok_or_else(|| Denial::not_now("the stored files are being counted"))?;

    let block_list = parts.stored_files.block_list();
    let blocks = block_list.borrow().clone().into_iter();
    let contents = Contents {
        rows,
        versions,
        blocked: blocks
            .filter(|(_, block)| block.is_blocked)
            .map(|(id, _)| id)
            .collect(),
        serves_physics: settings.make.model.make_physics,
        client_path: settings.server.client_path.clone(),
    };
    let tree = web::block(move || Arc::new(contents.into_tree())).await;
    let tree = tree.map_err(Denial::not_now)?;
    cache.tree = Some(tree.clone());
    Ok(tree)
}

/// While the database is down the last rows stand, so that a block still reaches a mirror.
async fn rows(call: Call<'_>, cached: &mut Option<Rows>) -> Result<Arc<Vec<RowState>>, Denial> {
    let start = Instant::now();
    if let Some(rows) = cached.as_ref().filter(|rows| start < rows.good_until) {
        return Ok(rows.all.clone());
    }
    let all = match (read_rows(call).await, &cached) {
        (Ok(all), _) => Arc::new(all),
        (Err(_), Some(rows)) => rows.all.clone(),
        (Err(error), None) => return Err(Denial::not_now(error.in_plain_words())),
    };
    *cached = Some(Rows {
        all: all.clone(),
        good_until: Instant::now() + (start.elapsed() * REST_FACTOR).min(LONGEST_REST),
    });
    Ok(all)
}

async fn read_rows(call: Call<'_>) -> Result<Vec<RowState>, QueryError> {
    let mut rows = Vec::new();
    for kind in Kind::ALL {
        let request = ReadAllRows(kind, None);
        rows.extend(call.routes.read_all_rows.send(request).await??);
    }
    Ok(rows)
}

struct Contents {
    rows: Arc<Vec<RowState>>,
    versions: HashMap<Item, u64>,
    blocked: HashSet<i64>,
    serves_physics: bool,
    client_path: String,
}

impl Contents {
    fn into_tree(self) -> Tree {
        let mut root = Root {
            version: VERSION,
            client_path: self.client_path.clone(),
            buckets: BTreeMap::new(),
        };
        let mut documents = HashMap::new();
        for (number, bucket) in self.buckets() {
            let document = to_json(&bucket);
            let summary = BucketSummary {
                sha256: Digest::of(&document),
                items: bucket.items.len() as u32,
            };
            root.buckets.insert(number, summary);
            documents.insert(number, document);
        }
        let root = to_json(&root);
        Tree {
            digest: Digest::of(&root),
            root,
            buckets: documents,
        }
    }

    /// A model and a build may have the same id, and then share a tag.
    fn buckets(&self) -> BTreeMap<u16, Bucket> {
        let mut buckets: BTreeMap<u16, Bucket> = BTreeMap::new();
        for row in self.rows.iter() {
            if self.blocked.contains(&row.item.id) {
                continue;
            }
            let id = row.item.id.cast_unsigned();
            let bucket = buckets.entry((id % BUCKETS) as u16).or_default();
            let tag = bucket.items.entry(id).or_default();
            // The state of a row that has files changes nothing of what is served.
            let _ = match row.folders().find_map(|folder| self.versions.get(&folder)) {
                Some(version) if self.serves_physics => write!(tag, "{version:x}p"),
                Some(version) => write!(tag, "{version:x}m"),
                None => write!(tag, "{}{:x}", row.state.name(), row.processed_at),
            };
        }
        buckets
    }
}

fn to_json(document: &impl serde::Serialize) -> Bytes {
    let json = serde_json::to_vec(document);
    json.expect("our own types serialise").into()
}
