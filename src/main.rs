fn main() -> std::process::ExitCode {
    utf8fs::cli::main()
}
