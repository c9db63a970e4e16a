//! The `llheat` program.

fn main() -> std::process::ExitCode {
    llheat::command_line()
}
