//! The `navyk` command.

fn main() -> std::process::ExitCode {
    navyk::cli::main()
}
