//! What any long-running process needs: clocks, the allocator, the log, crash reports, and ways to
//! stop and to notice a death.

pub mod allocator;
pub mod blocking;
pub mod crash;
pub mod faults;
pub mod folders;
pub mod lifeline;
mod log_file;
pub mod logging;
pub mod machine;
pub mod random;
pub mod stop;
