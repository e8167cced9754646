//! The messages that ask Storage what is stored.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io;
use std::time::{Duration, UNIX_EPOCH};

use actix::{Handler, MailboxError, Message, MessageResult, Recipient};
use serde::Deserialize;
use ugc_core::formats::checksum::Checksum;

use super::layout::{self, CombinationFile, StatsFile};
use super::manifest::Manifest;
use super::{Sighting, Storage, StoredMesh};
use crate::digest::Digest;
use crate::item::{
    FileChecksum, Folder, Item, Kind, ModelCounts, Weighed, Weight, unix_milliseconds,
};

/// A filter may read a file in each, and a finished job must not wait long for Storage.
const FOLDERS_PER_PAGE: usize = 500;
const SCAN_WAIT: Duration = Duration::from_millis(50);

#[derive(Message)]
#[rtype(result = "FolderContents")]
pub struct Inspect(pub Item);

/// Of the object store's version, if it has one. A file that is missing or unreadable leaves
/// its field empty.
pub struct FolderContents {
    pub is_stored: bool,
    pub icon_recipe: Option<String>,
    /// Of the LXFML that a model was made from. Folders that DLU's own server left have none.
    pub source_md5: Option<String>,
    /// Of the downloads that a world tells clients about.
    pub checksums: Vec<FileChecksum>,
    pub combination: Option<CombinationFile>,
    pub has_physics: bool,
}

/// A model's `stats.json`, to add to.
#[derive(Message)]
#[rtype(result = "Option<StatsFile>")]
pub struct ReadStats(pub Item);

/// The counts in a model's `stats.json`.
#[derive(Message)]
#[rtype(result = "Option<ModelCounts>")]
pub struct ReadCounts(pub Item);

/// By a model's `stats.json` and the sizes of its files.
#[derive(Message)]
#[rtype(result = "Option<Weighed>")]
pub struct ReadWeight(pub Item);

/// Opens a NIF by its name without `.gz` or `.delta`, for a worker to read.
#[derive(Message)]
#[rtype(result = "io::Result<StoredMesh>")]
pub struct OpenMesh {
    pub folder: Item,
    pub name: String,
}

/// Every item's folder, here or in the object store, with a number that changes whenever its files
/// do. The answer is `None` until the first scan is done.
#[derive(Message)]
#[rtype(result = "Option<HashMap<Item, u64>>")]
pub struct ListVersions;

/// Looks at the next folders, here or in the object store, ascending. The answer is `None` until the
/// first scan is done.
#[derive(Clone, Copy, Message)]
#[rtype(result = "Option<FolderPage>")]
pub struct ListFolders {
    pub filter: FolderFilter,
    pub after: Option<Folder>,
}

pub struct FolderPage {
    /// Those that passed the filter, which may be none even if there are more pages.
    pub folders: Vec<Item>,
    /// The request for the next page. `None` after the last.
    pub next: Option<ListFolders>,
}

#[derive(Clone, Copy)]
pub enum FolderFilter {
    OfKind(Kind),
    /// The combinations that make cars, or rockets, by the client's number for the type.
    OfBuildType(i64),
    /// All but the combinations, which belong to no one row.
    WithOwnRow,
}

/// Sends the request again until the first scan is done.
pub async fn list_page(
    storage: &Recipient<ListFolders>,
    request: ListFolders,
) -> Result<FolderPage, MailboxError> {
    loop {
        if let Some(page) = storage.send(request).await? {
            return Ok(page);
        }
        tokio::time::sleep(SCAN_WAIT).await;
    }
}

/// Every folder that passes the filter.
pub async fn list_all(
    storage: &Recipient<ListFolders>,
    filter: FolderFilter,
) -> Result<Vec<Item>, MailboxError> {
    let mut folders = Vec::new();
    let mut next = Some(ListFolders {
        filter,
        after: None,
    });
    while let Some(request) = next {
        let page = list_page(storage, request).await?;
        folders.extend(page.folders);
        next = page.next;
    }
    Ok(folders)
}

/// What the output folder shows of the servers with these ids.
#[derive(Message)]
#[rtype(result = "HashMap<i64, Sighting>")]
pub struct LookForServers(pub HashSet<i64>);

/// The next ids of the builds whose combinations are noted, ascending.
#[derive(Message)]
#[rtype(result = "Vec<i64>")]
pub struct ListBuilds {
    pub after: i64,
}

impl Handler<Inspect> for Storage {
    type Result = MessageResult<Inspect>;

    fn handle(&mut self, Inspect(item): Inspect, _: &mut Self::Context) -> Self::Result {
        if let Some(summary) = self.files.summary(item.into()) {
            return MessageResult(FolderContents {
                is_stored: true,
                icon_recipe: summary.icon_recipe,
                source_md5: summary.source_md5,
                checksums: summary.checksums,
                combination: summary.combination,
                has_physics: summary.has_physics,
            });
        }
        let manifest = Manifest::read(&self.layout.folder(item)).unwrap_or_default();
        let checksums = layout::ANNOUNCED_DOWNLOADS
            .into_iter()
            .filter_map(|name| self.read_checksum(item, name));
        MessageResult(FolderContents {
            is_stored: self.layout.is_stored(item),
            icon_recipe: manifest.icon_recipe,
            source_md5: manifest.source_md5,
            checksums: checksums.collect(),
            combination: self.layout.read_json(item, layout::COMBINATION),
            has_physics: self
                .layout
                .has_file(item, &layout::gzipped(layout::PHYSICS)),
        })
    }
}

impl Handler<ReadStats> for Storage {
    type Result = Option<StatsFile>;

    fn handle(&mut self, ReadStats(item): ReadStats, _: &mut Self::Context) -> Self::Result {
        self.layout.read_json(item, layout::STATS)
    }
}

/// The part of `stats.json` that the database repeats. Early versions of DLU's own server wrote only
/// some of it.
#[derive(Default, Deserialize)]
#[serde(default)]
struct CountedStats {
    bricks: u32,
    lods: Vec<CountedLevel>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CountedLevel {
    opaque_before: u32,
    opaque_after: u32,
    transparent: u32,
    transparent_after: Option<u32>,
    shapes: u32,
}

impl CountedStats {
    fn nearest(&self) -> CountedLevel {
        self.lods.first().copied().unwrap_or_default()
    }

    fn counts(&self) -> ModelCounts {
        let nearest = self.nearest();
        let transparent_after = nearest.transparent_after.unwrap_or(nearest.transparent);
        // The columns hold 32 bits.
        let sum = |opaque: u32, transparent| opaque.saturating_add(transparent).into();
        ModelCounts {
            bricks: self.bricks.into(),
            triangles: sum(nearest.opaque_after, transparent_after),
            triangles_before: sum(nearest.opaque_before, nearest.transparent),
        }
    }
}

/// From a model's `stats.json`, and the size of each of its files that there is.
pub(super) fn weigh(stats: &[u8], size_of: impl Fn(&str) -> Option<u64>) -> Option<Weight> {
    let stats: CountedStats = serde_json::from_slice(stats).ok()?;
    let downloads = [layout::MESH, layout::GAME_ICON, layout::PHYSICS].map(layout::gzipped);
    let download_bytes: u64 = downloads.iter().filter_map(|name| size_of(name)).sum();
    let counts = stats.counts();
    Some(Weight {
        bricks: counts.bricks,
        triangles: counts.triangles,
        draw_calls: stats.nearest().shapes.into(),
        download_bytes: download_bytes as i64,
    })
}

impl Handler<ReadWeight> for Storage {
    type Result = Option<Weighed>;

    fn handle(&mut self, ReadWeight(item): ReadWeight, _: &mut Self::Context) -> Self::Result {
        let stats = self.layout.file(item, layout::STATS);
        let size_of = |name: &str| Some(self.layout.file(item, name).metadata().ok()?.len());
        Some(Weighed {
            weight: weigh(&std::fs::read(&stats).ok()?, size_of)?,
            made_at: unix_milliseconds(layout::modified(&stats)?),
        })
    }
}

impl Handler<ReadCounts> for Storage {
    type Result = Option<ModelCounts>;

    fn handle(&mut self, ReadCounts(item): ReadCounts, _: &mut Self::Context) -> Self::Result {
        let stats: CountedStats = self.layout.read_json(item, layout::STATS)?;
        Some(stats.counts())
    }
}

impl Handler<OpenMesh> for Storage {
    type Result = io::Result<StoredMesh>;

    fn handle(&mut self, message: OpenMesh, _: &mut Self::Context) -> Self::Result {
        StoredMesh::open(&self.layout.folder(message.folder), &message.name)
    }
}

impl Handler<ListFolders> for Storage {
    type Result = Option<FolderPage>;

    fn handle(&mut self, message: ListFolders, _: &mut Self::Context) -> Self::Result {
        if !self.scan.has_finished_once() {
            return None;
        }
        let indexed = self.index.items_after(message.after);
        let mut page: BTreeSet<Folder> = indexed.take(FOLDERS_PER_PAGE).collect();
        let pointers = self.pointers.borrow();
        let in_store = pointers.after(message.after).map(|(folder, _)| folder);
        page.extend(in_store.take(FOLDERS_PER_PAGE));
        drop(pointers);
        let items = page.into_iter().take(FOLDERS_PER_PAGE);
        let mut folders: Vec<Item> = items.filter_map(Folder::item).collect();
        let next = folders.last().map(|&last| ListFolders {
            after: Some(last.into()),
            ..message
        });
        folders.retain(|&folder| self.passes(folder, message.filter));
        Some(FolderPage { folders, next })
    }
}

impl Handler<ListVersions> for Storage {
    type Result = Option<HashMap<Item, u64>>;

    fn handle(&mut self, _: ListVersions, _: &mut Self::Context) -> Self::Result {
        if !self.scan.has_finished_once() {
            return None;
        }
        let mut versions = HashMap::new();
        for (folder, entry) in self.index.entries() {
            let since_epoch = entry.changed_at.duration_since(UNIX_EPOCH);
            let nanoseconds = since_epoch.unwrap_or_default().as_nanos() as u64;
            versions.extend(folder.item().map(|item| (item, nanoseconds)));
        }
        // These are the same on every machine, and whether or not the folder is cached.
        for (folder, pointer) in self.pointers.borrow().after(None) {
            let record = pointer.record.map_or(0, Digest::short);
            let version = record ^ pointer.change.cast_unsigned();
            versions.extend(folder.item().map(|item| (item, version)));
        }
        Some(versions)
    }
}

impl Handler<LookForServers> for Storage {
    type Result = MessageResult<LookForServers>;

    fn handle(&mut self, message: LookForServers, _: &mut Self::Context) -> Self::Result {
        let LookForServers(ids) = message;
        let sightings = ids.into_iter().map(|id| (id, self.presence.look_for(id)));
        MessageResult(sightings.collect())
    }
}

impl Handler<ListBuilds> for Storage {
    type Result = Vec<i64>;

    fn handle(&mut self, message: ListBuilds, _: &mut Self::Context) -> Self::Result {
        self.builds.ids_after(message.after, FOLDERS_PER_PAGE)
    }
}

impl Storage {
    fn read_checksum(&self, item: Item, download: &str) -> Option<FileChecksum> {
        let path = self.layout.file(item, &layout::checksum_of(download));
        let xml = std::fs::read(path).ok()?;
        Some(FileChecksum {
            file: download.into(),
            checksum: Checksum::from_xml(&xml).ok()?,
        })
    }

    fn passes(&self, folder: Item, filter: FolderFilter) -> bool {
        match (filter, folder.kind) {
            (FolderFilter::OfKind(kind), _) => folder.kind == kind,
            (FolderFilter::OfBuildType(_), Kind::Model) => false,
            (FolderFilter::OfBuildType(build_type), Kind::Modular) => {
                let file = self.files.combination_file(folder);
                file.is_some_and(|file| file.build_type == build_type)
            }
            (FolderFilter::WithOwnRow, Kind::Model) => true,
            (FolderFilter::WithOwnRow, Kind::Modular) => match self.files.summary(folder.into()) {
                Some(summary) => summary.combination.is_none(),
                None => !self.layout.has_file(folder, layout::COMBINATION),
            },
        }
    }
}
