/// It returns freed memory to the system when asked, which the system's own allocator does not do
/// portably.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    ugc_server::run()
}
