//! Prints the demo's addresses, and each item as it is done.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::samples::Sample;
use crate::app::Running;
use crate::cli::say;
use crate::item::State;
use crate::platform::stop::Stop;
use crate::poller::{ListRows, ListedRow, RowFilter};

const POLL_INTERVAL: Duration = Duration::from_millis(100);

pub struct Narration {
    pub samples: Vec<Sample>,
    pub stops_when_done: bool,
    /// Counts the items that were not made. It is read after the server has stopped.
    pub failures: Arc<AtomicUsize>,
}

impl Narration {
    pub async fn run(self, server: Running) {
        if let Some(console) = server.console {
            say(format!("Console: http://{console}/"));
        }
        say(format!("Gallery: http://{}/gallery/", server.public));
        say(format!("Status:  http://{}/status\n", server.public));

        let total = self.samples.len();
        let mut waiting_names = HashMap::new();
        for sample in self.samples {
            waiting_names.insert(sample.id, sample.name);
        }
        while !waiting_names.is_empty() {
            tokio::time::sleep(POLL_INTERVAL).await;
            for row in list_rows(&server, total).await {
                if row.state == State::Pending {
                    continue;
                }
                let Some(name) = waiting_names.remove(&row.item.id) else {
                    continue;
                };
                if row.state != State::Done {
                    self.failures.fetch_add(1, Relaxed);
                }
                let finished = total - waiting_names.len();
                let outcome = outcome(&row, server.public);
                say(format!("[{finished}/{total}] {name:<9} {outcome}"));
            }
        }

        if self.stops_when_done {
            ask_for_stop(&server);
        } else {
            say("\nAll done. Open the console in a browser; Ctrl-C stops.");
        }
    }
}

/// The address of the item's icon, or why it has none.
fn outcome(row: &ListedRow, server: SocketAddr) -> String {
    if row.state == State::Done {
        let kind = row.item.kind.name();
        format!("http://{server}/files/{kind}/{}/icon.png", row.item.id)
    } else {
        format!("failed: {}", row.error)
    }
}

/// No rows while the database does not answer.
async fn list_rows(server: &Running, limit: usize) -> Vec<ListedRow> {
    let filter = RowFilter::default();
    match server.list_rows.send(ListRows { filter, limit }).await {
        Ok(Ok(rows)) => rows,
        _ => Vec::new(),
    }
}

fn ask_for_stop(server: &Running) {
    server.stop.request(Stop::Now("the demo is done"));
}
