//! What any long-running process needs from its machine: clocks, the allocator, the log and crash
//! reports.

pub mod allocator;
pub mod crash;
pub mod faults;
mod log_file;
pub mod logging;
pub mod machine;
