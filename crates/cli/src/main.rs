//! Flags, settings and wiring.

mod acceptance;
mod arguments;
mod commands;
mod output;
mod proofs;
mod stored;
mod waivers;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use model::Error;
use project::Project;
use tracing::Level;

use crate::arguments::{Arguments, Command};

fn main() -> ExitCode {
    let arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.get(1).is_some_and(|first| first == system::SUPERVISE_ARGUMENT) {
        std::process::exit(system::supervise(&arguments[2..]));
    }
    if let Some(status) = system::run_if_shim(&arguments[1..]) {
        std::process::exit(status);
    }
    let thread = std::thread::Builder::new().stack_size(system::STACK_BYTES).spawn(move || {
        if let Some(status) = native::intercept(&arguments) {
            std::process::exit(status);
        }
        dispatch(Arguments::parse_from(arguments))
    });
    let result = thread.ok().and_then(|thread| thread.join().ok());
    match result.unwrap_or_else(|| Err(Error::Internal("mutascope stopped unexpectedly".into()))) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: {}", report::printable(&error.to_string()));
            error.exit_status().into()
        }
    }
}

/// False if a gate is not met.
fn dispatch(Arguments { command, no_fence, verbose }: Arguments) -> model::Result<bool> {
    if verbose > 0 {
        let level = if verbose == 1 { Level::DEBUG } else { Level::TRACE };
        let log =
            tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level).with_target(false);
        log.with_timer(tracing_subscriber::fmt::time::uptime()).init();
    }
    // The server only waits, and ends at a signal as any program does.
    if !matches!(command, Command::Mcp) {
        system::interrupt::listen()?;
    }
    let project = Project { is_fenced: !no_fence, ..Project::around(".".as_ref())? };
    match command {
        Command::Run(arguments) => commands::run(&project, *arguments),
        Command::Watch(arguments) => commands::watch(&project, arguments),
        Command::Recheck(arguments) => commands::recheck(&project, arguments),
        Command::Mcp => mcp::serve(project).map(|()| true),
        Command::Lsp { .. } => lsp::serve(project).map(|()| true),
        Command::List(arguments) => commands::list(&project, arguments),
        Command::Show(arguments) => commands::show(&project, &arguments),
        Command::Audit(arguments) => commands::audit(&project, &arguments),
        Command::Report(arguments) => commands::report(&project, &arguments),
        Command::Tests(output) => commands::tests(&project, &output),
        Command::Accept(arguments) => commands::accept(&project, arguments),
        Command::Faults(arguments) => commands::faults(&project, arguments),
        Command::Generate(arguments) => commands::generate(&project, &arguments),
        Command::Cover(arguments) => commands::cover(&project, arguments),
        Command::Regime(arguments) => commands::regime(&arguments),
        Command::Merge(arguments) => commands::merge(&project, &arguments),
        Command::Doctor(arguments) => commands::doctor(&project, arguments),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Arguments::command(), "mutascope", &mut script);
            output::write("-".as_ref(), &script).map(|()| true)
        }
        Command::Serve => cluster::serve(std::io::stdin(), std::io::stdout()).map(|()| true),
    }
}
