use std::process::ExitCode;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if arguments.first().is_some_and(|first| first == system::SUPERVISE_ARGUMENT) {
        std::process::exit(system::supervise(&arguments[1..]));
    }
    ExitCode::from(2)
}
