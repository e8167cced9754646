//! Which models are blocked. The list is kept in the output folder, so that it holds without the
//! database, and in the database, so that it holds without the output folder.
//!
//! Either may be put back from a backup. So an unblocking is an entry too, and where the two lists
//! differ the later change counts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use actix::{Handler, Message};
use serde::{Deserialize, Serialize};
use tokio::sync::watch;

use super::Storage;
use crate::item::unix_milliseconds;
use crate::platform::folders;

const FILE_NAME: &str = ".blocks.json";

/// By the model's id.
pub type BlockList = BTreeMap<i64, Block>;

/// Of two, the greater counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Block {
    /// In Unix milliseconds.
    pub changed_at: i64,
    pub is_blocked: bool,
}

/// It is in force when the answer comes.
#[derive(Message)]
#[rtype(result = "()")]
pub struct SetBlock {
    pub model_id: i64,
    pub is_blocked: bool,
}

/// Takes up what the database has.
#[derive(Message)]
#[rtype(result = "()")]
pub struct MergeBlocks(pub BlockList);

/// The entries of one list that the other lacks, or has only as they were earlier.
pub fn newer_blocks(list: &BlockList, than: &BlockList) -> BlockList {
    let mut newer = list.clone();
    newer.retain(|id, block| than.get(id) < Some(block));
    newer
}

pub struct Blocks {
    output_folder: PathBuf,
    list: watch::Sender<BlockList>,
}

impl Blocks {
    pub fn load(output_folder: &Path) -> Self {
        let list = match read(&output_folder.join(FILE_NAME)) {
            Ok(list) => list,
            Err(error) if error.kind() == ErrorKind::NotFound => BlockList::new(),
            Err(error) => {
                tracing::warn!(
                    "cannot read {FILE_NAME} in ugc_output_dir: {error}. Blocked models are served \
                     until the database has named them"
                );
                BlockList::new()
            }
        };
        Self {
            output_folder: output_folder.to_owned(),
            list: watch::Sender::new(list),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<BlockList> {
        self.list.subscribe()
    }

    /// A failure is only logged, since the list is in force, and goes to the database too.
    pub fn save(&self, server_id: i64) {
        if !self.list.borrow().is_empty()
            && let Err(error) = self.write(server_id)
        {
            tracing::warn!(
                "cannot write {FILE_NAME} in ugc_output_dir: {error}. After a restart, the latest \
                 blocks hold only once the database answers"
            );
        }
    }

    fn write(&self, server_id: i64) -> io::Result<()> {
        let json = serde_json::to_vec(&*self.list.borrow())?;
        let staging = self.output_folder.join(format!("{FILE_NAME}.{server_id}"));
        let mut file = File::create(&staging)?;
        file.write_all(&json)?;
        file.sync_data()?;
        fs::rename(&staging, self.output_folder.join(FILE_NAME))?;
        folders::sync(&self.output_folder)
    }
}

fn read(path: &Path) -> io::Result<BlockList> {
    Ok(serde_json::from_slice(&fs::read(path)?)?)
}

impl Handler<SetBlock> for Storage {
    type Result = ();

    fn handle(&mut self, message: SetBlock, _: &mut Self::Context) {
        let SetBlock {
            model_id,
            is_blocked,
        } = message;
        self.blocks.list.send_modify(|list| {
            // It must count as the later one, even if the clock has been set back.
            let earliest = list.get(&model_id).map_or(0, |last| last.changed_at + 1);
            let block = Block {
                changed_at: unix_milliseconds(SystemTime::now()).max(earliest),
                is_blocked,
            };
            list.insert(model_id, block);
        });
        self.blocks.save(self.presence.id());
    }
}

impl Handler<MergeBlocks> for Storage {
    type Result = ();

    fn handle(&mut self, MergeBlocks(others): MergeBlocks, _: &mut Self::Context) {
        self.blocks.list.send_modify(|list| {
            let newer = newer_blocks(&others, list);
            list.extend(newer);
        });
        self.blocks.save(self.presence.id());
    }
}
