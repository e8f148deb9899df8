fn main() -> std::process::ExitCode {
    git_snowball::cli::main()
}
