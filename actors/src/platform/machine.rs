//! What the operating system tells us and lets us set: cores, CPU clocks, priorities and limits.

use std::time::Duration;

/// The cores that we may use; fractional under a container's CPU quota.
pub fn cores() -> f64 {
    let whole = std::thread::available_parallelism().map_or(1, usize::from) as f64;
    // The standard library rounds a quota down and never below one, which would make the CPU limit too loose.
    cpu_quota().filter(|quota| *quota < whole).unwrap_or(whole)
}

fn cpu_quota() -> Option<f64> {
    let read = |path: &str| std::fs::read_to_string(format!("/sys/fs/cgroup/{path}")).ok();
    let own_group = std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default();
    let own_group = own_group
        .lines()
        .find_map(|line| line.strip_prefix("0::/"))
        .unwrap_or_default();
    let version_1 = || {
        Some(format!(
            "{} {}",
            read("cpu/cpu.cfs_quota_us")?,
            read("cpu/cpu.cfs_period_us")?
        ))
    };
    parse_quota(
        &read(&format!("{own_group}/cpu.max"))
            .or_else(|| read("cpu.max"))
            .or_else(version_1)?,
    )
}

/// From a cgroup's "quota period".
fn parse_quota(text: &str) -> Option<f64> {
    let mut numbers = text
        .split_whitespace()
        .map(|word| word.parse::<f64>().ok().filter(|number| *number > 0.0));
    Some(numbers.next()?? / numbers.next()??)
}

#[cfg(unix)]
fn cpu_clock(clock: rustix::time::ClockId) -> Duration {
    rustix::time::clock_gettime(clock)
        .try_into()
        .unwrap_or_default()
}

pub fn process_cpu_time() -> Duration {
    #[cfg(unix)]
    return cpu_clock(rustix::time::ClockId::ProcessCPUTime);
    #[cfg(not(unix))]
    return cpu_time::ProcessTime::now().as_duration();
}

pub fn thread_cpu_time() -> Duration {
    #[cfg(unix)]
    return cpu_clock(rustix::time::ClockId::ThreadCPUTime);
    #[cfg(not(unix))]
    return cpu_time::ThreadTime::now().as_duration();
}

/// Sets this thread's nice value, which threads that it starts inherit. Only Linux has one for each thread.
#[cfg_attr(
    not(target_os = "linux"),
    expect(unused_variables, reason = "there is nothing to set")
)]
pub fn set_thread_nice(nice: i32) -> std::io::Result<()> {
    #[cfg(target_os = "linux")]
    rustix::process::setpriority_process(Some(rustix::thread::gettid()), nice)?;
    Ok(())
}

/// Raises the limit on open files as far as is allowed and useful, and returns it.
pub fn raise_open_file_limit(wanted: u64) -> u64 {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        let limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < wanted) {
            // If this is refused, the old limit is read back below.
            let _ = setrlimit(
                Resource::Nofile,
                Rlimit {
                    current: Some(limit.maximum.unwrap_or(wanted).min(wanted)),
                    ..limit
                },
            );
        }
        getrlimit(Resource::Nofile)
            .current
            .unwrap_or(wanted)
            .min(wanted)
    }
    #[cfg(not(unix))]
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
