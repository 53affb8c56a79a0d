#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[path = "../platform/allocator.rs"]
mod allocator;

fn main() -> std::process::ExitCode {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    allocator::keep_freed_memory();
    utf8fs::cli::main()
}
