fn main() -> std::process::ExitCode {
    keep_freed_memory();
    utf8fs::cli::main()
}

/// A save takes and frees a few buffers of the file's size. Giving those back to the system each
/// time costs more in page faults than converting the text does.
fn keep_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    for (setting, bytes) in [(libc::M_MMAP_THRESHOLD, 8 << 20), (libc::M_TRIM_THRESHOLD, 16 << 20)]
    {
        // SAFETY: `mallopt` only sets a limit, and no other thread is running yet.
        unsafe { libc::mallopt(setting, bytes) };
    }
}
