//! What Storage does about a damaged item: it deletes what is damaged, so that it is served no
//! more, and has the item made again. Its other files are served meanwhile.

use actix::{Handler, Message};

use super::Storage;
use super::integrity::{self, Check, Damage, Depth};
use crate::item::{Item, Kind};
use crate::messages::MakeAgain;

/// Any one build of a combination brings its icon back, but some may have lost their rows.
const BUILDS_TO_MAKE_AGAIN: usize = 8;

/// From the scrub: this folder seems damaged.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Verify(pub Item);

impl Handler<Verify> for Storage {
    type Result = ();

    fn handle(&mut self, Verify(item): Verify, _: &mut Self::Context) {
        self.heal_if_damaged(item, Depth::Thorough);
    }
}

impl Storage {
    pub(super) fn heal_if_damaged(&mut self, item: Item, depth: Depth) {
        let folder = self.layout.folder(item);
        // The scrub reports files that cannot be opened.
        let damages = Check::without_pauses(&folder, depth)
            .damages()
            .unwrap_or_default();
        if damages.is_empty() {
            return;
        }
        if self.known_damaged.insert(item) {
            let list = integrity::describe(&damages);
            tracing::warn!("{item} is damaged, and is made again if its row allows: {list}");
            self.status.send_modify(|status| status.damaged += 1);
        }
        if let Err(error) = self.delete_damaged(item, &damages) {
            // If the disk cannot be written, the job will say so.
            tracing::debug!("cannot delete the damaged files of {item}: {error}");
        }
        self.measure(item);
        self.publish_size();

        let mut rows = vec![item];
        if item.kind == Kind::Modular {
            rows.extend(self.builds.of_combination(item.id, BUILDS_TO_MAKE_AGAIN));
        }
        for row in rows {
            self.make_again.do_send(MakeAgain(row));
        }
    }

    fn delete_damaged(&mut self, item: Item, damages: &[Damage]) -> std::io::Result<()> {
        // A build's job would use what is left, instead of drawing the icon again.
        if item.kind == Kind::Modular {
            return self.disk.remove(item);
        }
        for damage in damages.iter().filter(|damage| !damage.is_missing) {
            self.disk.remove_file(item, &damage.file)?;
        }
        Ok(())
    }
}
