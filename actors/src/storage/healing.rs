//! What Storage does about a damaged item: it deletes what is damaged, so that it is served no
//! more, and has the item made again. Its other files are served meanwhile.

use std::io::{self, ErrorKind};
use std::sync::Once;

use actix::{Handler, Message};

use super::Storage;
use super::integrity::{self, Check, Damage, Depth, Harm};
use crate::item::{Folder, Kind};
use crate::messages::MakeAgain;

/// Any one build of a combination brings its icon back, but some may have lost their rows.
const BUILDS_TO_MAKE_AGAIN: usize = 8;

/// From the scrub: this folder seems damaged.
#[derive(Message)]
#[rtype(result = "()")]
pub struct Verify(pub Folder);

impl Handler<Verify> for Storage {
    type Result = ();

    fn handle(&mut self, Verify(item): Verify, _: &mut Self::Context) {
        self.heal_if_damaged(item, Depth::Thorough);
    }
}

impl Storage {
    pub(super) fn heal_if_damaged(&mut self, item: Folder, depth: Depth) {
        let folder = self.layout.folder(item);
        let damages = match Check::without_pauses(&folder, depth).damages() {
            Ok(damages) if !damages.is_empty() => damages,
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return warn_of_rights(item, &error);
            }
            // The scrub reports other files that cannot be opened.
            _ => return,
        };
        let is_in_store = self.pointers.borrow().get(item).is_some();
        let deleted = if is_in_store {
            self.disk.remove(item)
        } else {
            self.delete_damaged(item, &damages)
        };
        match deleted {
            Ok(()) => {}
            // A job could not replace it either.
            Err(error) if error.kind() == ErrorKind::PermissionDenied => {
                return warn_of_rights(item, &error);
            }
            // If the disk cannot be written, the job will say so.
            Err(error) => tracing::debug!("cannot delete the damaged files of {item}: {error}"),
        }
        if self.known_damaged.insert(item) {
            let list = integrity::describe(&damages);
            let remedy = if is_in_store {
                "is fetched again from the object store"
            } else {
                "is made again if its row allows"
            };
            tracing::warn!("{item} is damaged, and {remedy}: {list}");
            self.status.send_modify(|status| status.damaged += 1);
        }
        self.measure(item);
        self.publish_size();

        // What is made for properties comes back when a page asks for it.
        let Some(item) = item.item().filter(|_| !is_in_store) else {
            return;
        };
        let mut rows = vec![item];
        if item.kind == Kind::Modular {
            rows.extend(self.builds.of_combination(item.id, BUILDS_TO_MAKE_AGAIN));
        }
        for row in rows {
            self.make_again.do_send(MakeAgain(row));
        }
    }

    fn delete_damaged(&mut self, item: Folder, damages: &[Damage]) -> io::Result<()> {
        // Any other job would use what is left, instead of making it again.
        if item.item().is_none_or(|item| item.kind != Kind::Model) {
            return self.disk.remove(item);
        }
        for damage in damages.iter().filter(|damage| damage.harm != Harm::Missing) {
            self.disk.remove_file(item, &damage.file)?;
        }
        Ok(())
    }
}

/// Once, since all items may be so after the server has been run as another user.
fn warn_of_rights(item: Folder, error: &io::Error) {
    static WARNING: Once = Once::new();
    WARNING.call_once(|| {
        tracing::warn!(
            "the files of {item} can be neither served nor replaced: {error}. Give this user all \
             that is under ugc_output_dir; `UgcServer doctor --verify` lists what is affected"
        );
    });
}
