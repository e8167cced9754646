//! Measuring the process once a second: its CPU, its memory, and how fast results come.

use std::collections::VecDeque;
use std::io;
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};
use tokio::sync::watch;

use super::QueueStatus;
use crate::item::unix_now;
use crate::platform::lifeline::Lifeline;
use crate::platform::{faults, machine};

const SAMPLE_INTERVAL: Duration = Duration::from_secs(1);
/// The first sample covers next to no time, and would give a wild CPU figure.
const SHORTEST_SAMPLE: Duration = Duration::from_millis(100);
const HISTORY_STEP_SECONDS: i64 = 5;
/// An hour.
const HISTORY_STEPS: usize = 720;

#[derive(Default)]
pub struct ProcessUsage {
    pub load: Load,
    pub history: History,
}

#[derive(Clone, Copy, Default)]
pub struct Load {
    /// 100 for each core.
    pub cpu_percent: f64,
    pub resident_bytes: u64,
}

#[derive(Clone, Copy)]
pub struct HistoryPoint {
    /// In Unix seconds.
    pub time: i64,
    /// The results of any kind by then.
    pub settled: u64,
}

/// Oldest first.
#[derive(Clone, Default)]
pub struct History(VecDeque<HistoryPoint>);

impl History {
    fn add_if_due(&mut self, point: HistoryPoint) {
        if let Some(last) = self.0.back()
            && point.time - last.time < HISTORY_STEP_SECONDS
        {
            return;
        }
        if self.0.len() == HISTORY_STEPS {
            self.0.pop_front();
        }
        self.0.push_back(point);
    }

    pub fn points(&self) -> impl Iterator<Item = HistoryPoint> {
        self.0.iter().copied()
    }
}

/// Has a thread of its own, because it reads the system's files.
pub struct UsageSampler {
    /// For the number of results.
    pub queue: watch::Receiver<QueueStatus>,
    pub publisher: watch::Sender<ProcessUsage>,
    pub lifeline: Lifeline,
}

impl UsageSampler {
    pub fn start(self) -> io::Result<()> {
        let builder = thread::Builder::new().name("usage".into());
        builder.spawn(move || self.run())?;
        Ok(())
    }

    fn run(self) {
        let _lifeline = self.lifeline;
        let mut system = System::new().ok();
        let mut cpu_meter = CpuMeter::starting_now();
        loop {
            faults::panic_if_asked("usage");
            let load = Load {
                cpu_percent: cpu_meter.restart(),
                resident_bytes: system.as_mut().and_then(resident_bytes).unwrap_or(0),
            };
            let point = HistoryPoint {
                time: unix_now(),
                settled: self.queue.borrow().totals.settled(),
            };
            self.publisher.send_modify(|usage| {
                usage.load = load;
                usage.history.add_if_due(point);
            });
            thread::sleep(SAMPLE_INTERVAL);
        }
    }
}

struct CpuMeter {
    started: Instant,
    cpu_time_at_start: Duration,
}

impl CpuMeter {
    fn starting_now() -> Self {
        Self {
            started: Instant::now(),
            cpu_time_at_start: machine::process_cpu_time(),
        }
    }

    /// Returns the percentage of one core that the process has used since the last start.
    fn restart(&mut self) -> f64 {
        let before = std::mem::replace(self, Self::starting_now());
        let wall_time = (self.started - before.started).max(SHORTEST_SAMPLE);
        let cpu_time = self
            .cpu_time_at_start
            .saturating_sub(before.cpu_time_at_start);
        100.0 * cpu_time.div_duration_f64(wall_time)
    }
}

fn resident_bytes(system: &mut System) -> Option<u64> {
    let own_id = sysinfo::get_current_pid().ok()?;
    let remove_dead_processes = false;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[own_id]),
        remove_dead_processes,
        ProcessRefreshKind::nothing().with_memory(),
    );
    Some(system.process(own_id)?.memory())
}
