//! The gauges that the traffic report sends to the master, and that `/metrics` repeats.

use super::StatusReader;
use crate::platform::machine::MIB;

pub struct Gauge {
    pub name: &'static str,
    pub help: &'static str,
    pub value: f64,
}

impl StatusReader {
    /// In the order, and under the names, of DLU's own UGC server.
    pub fn gauges(&self) -> Vec<Gauge> {
        let queue = self.queue();
        let storage = self.storage();
        let load = self.load();
        let max_storage_bytes = self.settings.current().server.ugc_max_storage_mb * MIB;
        vec![
            Gauge {
                name: "workers_busy",
                help: "Jobs running",
                value: queue.active as f64,
            },
            Gauge {
                name: "workers_queued",
                help: "Jobs waiting in memory",
                value: queue.queued as f64,
            },
            Gauge {
                name: "workers_threads",
                help: "Worker threads",
                value: self.capacity.workers as f64,
            },
            Gauge {
                name: "ugc_made_total",
                help: "Items made since the start",
                value: queue.totals.made as f64,
            },
            Gauge {
                name: "ugc_failed_total",
                help: "Failed attempts since the start",
                value: queue.totals.failed as f64,
            },
            Gauge {
                name: "ugc_evicted_total",
                help: "Items evicted since the start",
                value: storage.evicted as f64,
            },
            Gauge {
                name: "ugc_stored_bytes",
                help: "Size of the stored files",
                value: storage.stored_bytes as f64,
            },
            Gauge {
                name: "ugc_max_storage_bytes",
                help: "The cap on stored files, or 0",
                value: max_storage_bytes as f64,
            },
            Gauge {
                name: "cpu_percent",
                help: "CPU use of the process, 100 for each core",
                value: load.cpu_percent,
            },
            Gauge {
                name: "memory_mb",
                help: "Resident memory in MiB",
                value: load.resident_bytes as f64 / MIB as f64,
            },
            Gauge {
                name: "job_memory_mb",
                help: "Estimated memory of the running jobs in MiB",
                value: queue.job_memory_bytes as f64 / MIB as f64,
            },
            Gauge {
                name: "throttled",
                help: "1 if the CPU limit slowed a job in the last 5 seconds",
                value: self.throttle().is_throttled().into(),
            },
        ]
    }
}
