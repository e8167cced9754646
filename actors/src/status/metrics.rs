//! `/metrics`, for Prometheus. A scrape reads what is in memory and never waits on the database.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::{ConstGauge, Gauge};
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};
use ugc_core::stats::Timings;

use super::StatusReader;
use crate::item::{Kind, State};

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Histograms = Family<Labels, Histogram, fn() -> Histogram>;
type Gauges = Family<Labels, Gauge<f64, AtomicU64>>;

/// The times of jobs, which the Scheduler records. Clones share their figures.
#[derive(Clone)]
pub struct JobMetrics {
    stages: Histograms,
    queue_waits: Histograms,
}

impl Default for JobMetrics {
    fn default() -> Self {
        // From 5 ms to five and a half minutes.
        let new_histogram: fn() -> Histogram =
            || Histogram::new(exponential_buckets(0.005, 2.0, 17));
        Self {
            stages: Family::new_with_constructor(new_histogram),
            queue_waits: Family::new_with_constructor(new_histogram),
        }
    }
}

impl JobMetrics {
    /// Stages that did not run are left out.
    pub fn observe_model_stages(&self, timings: &Timings) {
        let stages = [
            ("build", timings.build.0),
            ("hidden_faces", timings.hidden_surfaces.0),
            ("light", timings.ambient_occlusion.0),
            ("icon", timings.icon.0),
            ("compress", timings.compress.0),
            ("physics", timings.physics.0),
            ("total", timings.total.0),
        ];
        for (stage, time) in stages {
            if !time.is_zero() {
                self.observe_stage(stage, time);
            }
        }
    }

    pub fn observe_stage(&self, stage: &str, time: Duration) {
        let labels = vec![("stage", stage.into())];
        let histogram = self.stages.get_or_create(&labels);
        histogram.observe(time.as_secs_f64());
    }

    pub fn observe_queue_wait(&self, lane: &str, wait: Duration) {
        let labels = vec![("lane", lane.into())];
        let histogram = self.queue_waits.get_or_create(&labels);
        histogram.observe(wait.as_secs_f64());
    }
}

/// The times of requests to the public port. Clones share their figures.
#[derive(Clone)]
pub struct RequestMetrics(Histograms);

impl Default for RequestMetrics {
    fn default() -> Self {
        // From 0.1 ms to 13 seconds.
        let new_histogram: fn() -> Histogram =
            || Histogram::new(exponential_buckets(0.0001, 2.0, 18));
        Self(Family::new_with_constructor(new_histogram))
    }
}

impl RequestMetrics {
    /// For the caller to keep, so that a request costs no look-up.
    pub fn histogram_of(&self, route: &str) -> Histogram {
        let labels = vec![("route", route.into())];
        self.0.get_or_create(&labels).clone()
    }
}

pub fn render(status: &StatusReader, jobs: &JobMetrics, requests: &RequestMetrics) -> String {
    let mut registry = Registry::with_prefix("darkflame");
    register_flags(&mut registry, status);
    register_row_counts(&mut registry, status);
    register_server_gauges(&mut registry, status);
    registry.register(
        "ugc_items_checked",
        "Stored items whose files were read and checked",
        ConstCounter::new(status.scrubbed()),
    );
    registry.register(
        "ugc_items_damaged",
        "Stored items that were found damaged",
        ConstCounter::new(status.storage().damaged),
    );
    registry.register_with_unit(
        "ugc_job_stage_duration",
        "Wall time of each stage of a job",
        Unit::Seconds,
        jobs.stages.clone(),
    );
    registry.register_with_unit(
        "ugc_queue_wait",
        "Time from a poll or request to the job's start",
        Unit::Seconds,
        jobs.queue_waits.clone(),
    );
    registry.register_with_unit(
        "ugc_http_request_duration",
        "Time until an answer begins",
        Unit::Seconds,
        requests.0.clone(),
    );

    register_store(&mut registry, status);

    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("writing to a string cannot fail");
    text
}

fn register_flags(registry: &mut Registry, status: &StatusReader) {
    let flag = |is_set: bool| ConstGauge::new(i64::from(is_set));
    let queue = status.queue();
    registry.register("ugc_up", "1 while the UGC server runs", flag(true));
    registry.register(
        "ugc_database_up",
        "1 if the game database answered the last query",
        flag(status.database().is_up),
    );
    registry.register(
        "ugc_master_linked",
        "1 while linked to the master",
        flag(status.link().is_linked),
    );
    registry.register(
        "ugc_work_held",
        "1 while a fault of the machine holds jobs back",
        flag(queue.is_held()),
    );
    registry.register(
        "ugc_work_stalled",
        "1 while work that is due has not moved for max_stall_seconds",
        flag(status.is_stalled()),
    );
    registry.register(
        "ugc_paused",
        "1 within pause_hours",
        flag(queue.is_in_pause_hours),
    );
}

fn register_store(registry: &mut Registry, status: &StatusReader) {
    let Some(store) = status.store() else {
        return;
    };
    registry.register(
        "ugc_store_up",
        "1 if the object store could be used when that was last tried",
        ConstGauge::new(i64::from(store.problem.is_none())),
    );
    registry.register(
        "ugc_store_fetched",
        "Items fetched from the object store",
        ConstCounter::new(store.fetched),
    );
    registry.register(
        "ugc_bakers",
        "Machines that are alive and bake",
        ConstGauge::new(status.live_bakers() as i64),
    );
}

fn register_row_counts(registry: &mut Registry, status: &StatusReader) {
    let family = Gauges::default();
    if let Some(counts) = status.database().counts {
        for kind in Kind::ALL {
            for state in State::ALL {
                let labels = vec![("kind", kind.name().into()), ("state", state.name().into())];
                let rows = counts.of_kind(kind).in_state(state);
                family.get_or_create(&labels).set(rows as f64);
            }
        }
    }
    registry.register("ugc_items", "Rows in the game database", family);
}

/// Under the names that DLU's dashboard gives the gauges of a traffic report.
fn register_server_gauges(registry: &mut Registry, status: &StatusReader) {
    let labels = vec![("server", "ugc".into())];
    for gauge in status.gauges() {
        let family = Gauges::default();
        family.get_or_create(&labels).set(gauge.value);
        registry.register(format!("server_{}", gauge.name), gauge.help, family);
    }
}
