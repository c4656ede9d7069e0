//! How a project's suite is started.

use std::path::Path;

use model::Invocation;
use system::RealPath;

use crate::surroundings::has_pytest_settings;
use crate::{Interpreter, Tree};

const DJANGO_COMMAND: &str = "python manage.py test --noinput";

/// The two ways to start pytest, which give tests another `sys.argv[0]` and `sys.path[0]`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Entry {
    Module,
    ConsoleScript,
}

#[derive(Clone, Debug)]
pub enum Launch {
    /// With the user's arguments.
    Pytest(Entry, Vec<String>),
    /// Python with these arguments, which may turn out to start unittest's or Django's runner.
    Script(Vec<String>),
    /// A shell command, of which only the exit status is known.
    Command(String),
}

impl Default for Launch {
    fn default() -> Self {
        Self::Pytest(Entry::Module, Vec::new())
    }
}

impl Launch {
    pub fn of(invocation: &Invocation) -> Self {
        let Some(line) = &invocation.test_command else {
            let entry = if invocation.needs_console_script { Entry::ConsoleScript } else { Entry::Module };
            return Self::Pytest(entry, invocation.pytest_args.clone());
        };
        python_arguments(line).map_or_else(|| Self::Command(line.clone()), Self::Script)
    }

    /// The same suite as a command, which no worker paces.
    pub fn as_command(&self) -> String {
        match self {
            Self::Pytest(entry, arguments) => {
                let program = if *entry == Entry::Module { "python -m pytest" } else { "pytest" };
                format!("{program} -xq -p mutascope_worker.suite {}", shell_words(arguments))
            }
            Self::Script(arguments) => format!("python {}", shell_words(arguments)),
            Self::Command(line) => line.clone(),
        }
        .trim_end()
        .into()
    }
}

fn shell_words(words: &[String]) -> String {
    match cfg!(windows) {
        // The one kind of quotes that cmd and a POSIX shell both know.
        true => Vec::from_iter(words.iter().map(|it| format!("\"{it}\""))).join(" "),
        false => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
    }
}

/// What Python is given by a command that does nothing but run one script or module.
fn python_arguments(line: &str) -> Option<Vec<String>> {
    let needs_a_shell = line
        .contains(['|', '&', ';', '<', '>', '(', '$', '`', '*', '?', '[', '{', '~', '\n'])
        || (cfg!(windows) && line.contains(['\\', '%', '^', '\'']));
    let words = shlex::split(line).filter(|_| !needs_a_shell)?;
    match &Vec::from_iter(words.iter().map(String::as_str))[..] {
        ["python" | "python3", "-m", _, ..] => Some(words[1..].into()),
        ["python" | "python3", script, ..] if script.ends_with(".py") => Some(words[1..].into()),
        ["pytest", ..] => Some([&["-m".into()], &words[..]].concat()),
        ["django-admin", ..] => Some([&["-m".into(), "django".into()], &words[1..]].concat()),
        [script, ..] if script.starts_with("./") && script.ends_with(".py") => Some(words),
        _ => None,
    }
}

/// The same command without what only selects the environment, which is active in a workspace anyway.
fn without_activation<'a>(line: &'a str, root: &Path, interpreter: &Interpreter) -> &'a str {
    let line = ["uv run ", "poetry run "].iter().find_map(|it| line.strip_prefix(it)).unwrap_or(line);
    let program = line.split(' ').next().unwrap_or_default();
    let holds_scripts =
        |folder| root.join(folder).real().is_ok_and(|it| interpreter.scripts.real().ok() == Some(it));
    match program.rsplit_once('/') {
        Some((folder, _)) if holds_scripts(folder) => &line[folder.len() + 1..],
        _ => line,
    }
}

/// Turns a command that only starts pytest into its arguments, and finds Django's runner.
pub fn settle(invocation: &mut Invocation, tree: &Tree, interpreter: &Interpreter) {
    if let Some(line) = &mut invocation.test_command
        && let bare = without_activation(line, &tree.base.root, interpreter)
        && python_arguments(bare).is_some()
    {
        *line = bare.into();
    }
    match Launch::of(invocation) {
        // With no command, a `tests.py` would join the suite.
        Launch::Script(words)
            if words.starts_with(&["-m".into(), "pytest".into()])
                && !tree.files.iter().any(|it| Path::new(it).ends_with("tests.py")) =>
        {
            (invocation.test_command, invocation.pytest_args) = (None, words[2..].into())
        }
        Launch::Pytest(_, arguments) if is_tested_by_django(tree, interpreter, &arguments) => {
            let labels = shell_words(&arguments);
            invocation.test_command = Some(format!("{DJANGO_COMMAND} {labels}").trim_end().into());
        }
        _ => {}
    }
}

fn is_tested_by_django(tree: &Tree, interpreter: &Interpreter, arguments: &[String]) -> bool {
    let manages_django =
        std::fs::read_to_string(tree.base.path("manage.py")).is_ok_and(|it| it.contains("django"));
    let is_set_up_for_pytest = has_pytest_settings(&tree.pytest_root)
        || tree.files.iter().any(|it| Path::new(it).ends_with("conftest.py"))
        || arguments.iter().any(|it| it.starts_with("--ds"))
        || (interpreter.has_pytest_django && std::env::var_os("DJANGO_SETTINGS_MODULE").is_some());
    manages_django && !(interpreter.has_pytest && is_set_up_for_pytest)
}
