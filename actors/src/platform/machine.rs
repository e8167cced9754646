//! What the operating system tells us and lets us set: cores, CPU clocks, priorities and limits.

use std::time::Duration;
use std::{fs, io};

/// The unit of the settings that end in `_mb`.
pub const MIB: u64 = 1 << 20;

/// The cores that we may use; fractional under a container's CPU quota.
pub fn cores() -> f64 {
    let whole_cores = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    // The standard library rounds a quota down and never below one, which would make the CPU limit
    // too loose.
    match cpu_quota() {
        Some(quota) => quota.min(whole_cores),
        None => whole_cores,
    }
}

/// In cores. `None` without a quota, and on systems without cgroups.
fn cpu_quota() -> Option<f64> {
    let limit = cgroup_v2_cpu_limit().or_else(cgroup_v1_cpu_limit)?;
    parse_quota(&limit)
}

fn cgroup_v2_cpu_limit() -> Option<String> {
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own_group = groups.lines().find_map(|line| line.strip_prefix("0::/"));
    let own_limit = read_cgroup_file(&format!("{}/cpu.max", own_group.unwrap_or_default()));
    // A container may see its own group as the root.
    own_limit.or_else(|| read_cgroup_file("cpu.max"))
}

fn cgroup_v1_cpu_limit() -> Option<String> {
    let quota = read_cgroup_file("cpu/cpu.cfs_quota_us")?;
    let period = read_cgroup_file("cpu/cpu.cfs_period_us")?;
    Some(format!("{quota} {period}"))
}

fn read_cgroup_file(path: &str) -> Option<String> {
    fs::read_to_string(format!("/sys/fs/cgroup/{path}")).ok()
}

/// From a cgroup's "quota period", where a quota of `max` or -1 means that there is none.
fn parse_quota(text: &str) -> Option<f64> {
    let mut words = text.split_whitespace();
    let quota: f64 = words.next()?.parse().ok()?;
    let period: f64 = words.next()?.parse().ok()?;
    if quota > 0.0 && period > 0.0 {
        Some(quota / period)
    } else {
        None
    }
}

#[cfg(unix)]
pub fn process_cpu_time() -> Duration {
    read_clock(rustix::time::ClockId::ProcessCPUTime)
}

#[cfg(not(unix))]
pub fn process_cpu_time() -> Duration {
    cpu_time::ProcessTime::now().as_duration()
}

#[cfg(unix)]
pub fn thread_cpu_time() -> Duration {
    read_clock(rustix::time::ClockId::ThreadCPUTime)
}

#[cfg(not(unix))]
pub fn thread_cpu_time() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}

#[cfg(unix)]
fn read_clock(clock: rustix::time::ClockId) -> Duration {
    let time = rustix::time::clock_gettime(clock);
    Duration::try_from(time).unwrap_or_default()
}

/// Sets this thread's nice value, which threads that it starts inherit.
#[cfg(target_os = "linux")]
pub fn set_thread_nice(nice: i32) -> io::Result<()> {
    if super::faults::is_active("refuse-nice", nice) {
        return Err(io::ErrorKind::PermissionDenied.into());
    }
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), nice)?;
    Ok(())
}

/// Does nothing, since only Linux has a nice value for each thread.
#[cfg(not(target_os = "linux"))]
pub fn set_thread_nice(_nice: i32) -> io::Result<()> {
    Ok(())
}

/// Raises the limit on open files as far as is allowed, up to `wanted`, and returns how many of
/// those we may have.
#[cfg(unix)]
pub fn raise_open_file_limit(wanted: u64) -> u64 {
    use rustix::process::{Resource, getrlimit, setrlimit};

    // A limit of `None` is no limit.
    let up_to_wanted = |limit: Option<u64>| limit.unwrap_or(wanted).min(wanted);
    let mut limits = getrlimit(Resource::Nofile);
    if up_to_wanted(limits.current) < wanted {
        limits.current = Some(up_to_wanted(limits.maximum));
        // If this is refused, the old limit is read back below.
        let _ = setrlimit(Resource::Nofile, limits);
    }
    up_to_wanted(getrlimit(Resource::Nofile).current)
}

/// Returns `wanted`, since there is no such limit to raise.
#[cfg(not(unix))]
pub fn raise_open_file_limit(wanted: u64) -> u64 {
    wanted
}

#[cfg(test)]
mod tests {
    use super::parse_quota;

    #[test]
    fn a_quota_is_a_share_of_its_period_and_no_quota_is_none() {
        assert_eq!(parse_quota("50000 100000\n"), Some(0.5));
        assert_eq!(parse_quota("max 100000\n"), None);
        assert_eq!(parse_quota("-1\n 100000\n"), None);
    }
}
