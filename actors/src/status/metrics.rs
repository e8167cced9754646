//! `/metrics`. A scrape reads what is in memory and never waits on the database.

use std::sync::atomic::AtomicU64;
use std::time::Duration;

use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::{Registry, Unit};
use ugc_core::stats::Timings;

use crate::item::{Kind, State};
use crate::shared::Shared;
use crate::status;

pub const CONTENT_TYPE: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";

type Labels = Vec<(&'static str, String)>;
type Histograms = Family<Labels, Histogram, fn() -> Histogram>;

pub struct Metrics {
    stages: Histograms,
    queue_wait: Histograms,
    requests: Histograms,
}

impl Default for Metrics {
    fn default() -> Self {
        let slow: fn() -> Histogram = || Histogram::new(exponential_buckets(0.005, 2.0, 17));
        Self {
            stages: Family::new_with_constructor(slow),
            queue_wait: Family::new_with_constructor(slow),
            requests: Family::new_with_constructor(|| {
                Histogram::new(exponential_buckets(0.0001, 2.0, 18))
            }),
        }
    }
}

impl Metrics {
    pub fn observe_stages(&self, ms: &Timings) {
        let stages = [
            ("build", ms.build),
            ("hidden_faces", ms.hidden_surfaces),
            ("light", ms.ambient_occlusion),
            ("icon", ms.icon),
            ("compress", ms.compress),
            ("physics", ms.physics),
            ("total", ms.total),
        ];
        for (stage, time) in stages.into_iter().filter(|(_, time)| !time.0.is_zero()) {
            self.observe_stage(stage, time.0);
        }
    }

    pub fn observe_stage(&self, stage: &str, time: Duration) {
        self.stages
            .get_or_create(&vec![("stage", stage.into())])
            .observe(time.as_secs_f64());
    }

    pub fn observe_queue_wait(&self, requested: bool, wait: Duration) {
        let lane = if requested { "requested" } else { "backlog" };
        self.queue_wait
            .get_or_create(&vec![("lane", lane.into())])
            .observe(wait.as_secs_f64());
    }

    /// For the caller to keep, so that a request costs no look-up.
    pub fn request_histogram(&self, route: &str) -> Histogram {
        self.requests
            .get_or_create(&vec![("route", route.into())])
            .clone()
    }
}

pub fn render(shared: &Shared) -> String {
    fn gauge(
        registry: &mut Registry,
        name: &str,
        help: &str,
        series: impl IntoIterator<Item = (Labels, f64)>,
    ) {
        let family = Family::<Labels, Gauge<f64, AtomicU64>>::default();
        for (labels, value) in series {
            family.get_or_create(&labels).set(value);
        }
        registry.register(name, help, family);
    }
    let mut registry = Registry::with_prefix("darkflame");
    let (counts, flags) = {
        let board = shared.board();
        let flags = [
            ("ugc_up", true, "1 while the UGC server runs"),
            (
                "ugc_database_up",
                board.database_is_up,
                "1 if the game database answered the last query",
            ),
            (
                "ugc_master_linked",
                board.master_is_linked,
                "1 while linked to the master",
            ),
            (
                "ugc_work_held",
                board.trouble.iter().any(Option::is_some),
                "1 while a fault of the machine holds jobs back",
            ),
        ];
        (board.counts, flags)
    };
    for (name, is_set, help) in
        flags
            .into_iter()
            .chain([("ugc_paused", shared.is_paused(), "1 within pause_hours")])
    {
        registry.register(
            name,
            help,
            prometheus_client::metrics::gauge::ConstGauge::new(i64::from(is_set)),
        );
    }
    let pairs = Kind::ALL
        .into_iter()
        .flat_map(|kind| State::ALL.map(|state| (kind, state)));
    let items = pairs.filter_map(|(kind, state)| {
        Some((
            vec![("kind", kind.name().into()), ("state", state.name().into())],
            counts?.of_kind(kind).in_state(state) as f64,
        ))
    });
    gauge(
        &mut registry,
        "ugc_items",
        "Rows in the game database",
        items,
    );
    for (name, value, help) in status::gauges(shared) {
        gauge(
            &mut registry,
            &format!("server_{name}"),
            help,
            [(vec![("server", "ugc".into())], value)],
        );
    }
    let Metrics {
        stages,
        queue_wait,
        requests,
    } = &shared.metrics;
    registry.register_with_unit(
        "ugc_job_stage_duration",
        "Wall time of each stage of a job",
        Unit::Seconds,
        stages.clone(),
    );
    registry.register_with_unit(
        "ugc_queue_wait",
        "Time from a poll or request to the job's start",
        Unit::Seconds,
        queue_wait.clone(),
    );
    registry.register_with_unit(
        "ugc_http_request_duration",
        "Time until an answer begins",
        Unit::Seconds,
        requests.clone(),
    );
    let mut text = String::new();
    prometheus_client::encoding::text::encode(&mut text, &registry)
        .expect("writing to a string cannot fail");
    text
}
