//! One JSON object on a line, each way. `worker/mutascope_worker/messages.py` says what each field means.

use model::{Error, How};
use project::{Entry, Launch};
use serde::{Deserialize, Serialize};
use workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Start,
    Read,
    Configured,
    Test,
    Fixture,
    Call,
    Finished,
}

/// Its kind, the file about to be read, the test, and how many points that test has had before.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Point(pub Kind, pub String, pub i64, pub usize);

impl Point {
    pub fn before(test: usize) -> Self {
        Self(Kind::Test, String::new(), test as i64, 0)
    }

    /// Whether the suite is here no later than at the other, as far as its tests tell.
    pub fn comes_by(&self, other: &Self) -> bool {
        (self.2, self.3) <= (other.2, other.3)
    }

    pub fn test(&self) -> Option<usize> {
        usize::try_from(self.2).ok().filter(|_| self.0 != Kind::Finished)
    }
}

#[derive(Debug, Serialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub(crate) enum Order<'a> {
    Begin {
        arguments: Vec<String>,
        is_script: bool,
        console_script: Option<std::path::PathBuf>,
        files: Vec<&'a str>,
        tests: Option<&'a [String]>,
        may_fork: bool,
        is_shared: bool,
        notes: bool,
    },
    Digest {
        texts: &'a [String],
    },
    Advance {
        to: Option<&'a Point>,
        ignored: &'a [usize],
        skipped: &'a [usize],
    },
    Run(Run<'a>),
    InPlace(InPlace<'a>),
    Preload {
        modules: Vec<&'a String>,
    },
    Branch,
    Leave,
}

impl<'a> Order<'a> {
    pub fn begin(
        workspace: &Workspace,
        launch: &Launch,
        files: Vec<&'a str>,
        tests: Option<&'a [String]>,
        is_shared: bool,
    ) -> Self {
        let (arguments, is_script) = match launch {
            Launch::Pytest(_, arguments) => (workspace.pytest_arguments(arguments), false),
            Launch::Script(arguments) => (arguments.clone(), true),
            Launch::Command(_) => unreachable!("a command has no worker"),
        };
        let console_script = matches!(launch, Launch::Pytest(Entry::ConsoleScript, _))
            .then(|| workspace.origin.interpreter.pytest_script());
        Self::Begin {
            arguments,
            is_script,
            console_script,
            files,
            tests,
            may_fork: workspace.origin.may_fork,
            is_shared,
            notes: tests.is_none() && workspace.origin.sees_reads(),
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Run<'a> {
    pub forks: bool,
    pub rewinds: bool,
    pub edited: Vec<&'a str>,
    pub swaps: Vec<Swap<'a>>,
    pub has_probes: bool,
    pub only: Option<&'a [usize]>,
    pub files: Option<std::collections::BTreeSet<&'a str>>,
    pub last: Option<usize>,
    pub ignored: &'a [usize],
    pub skipped: &'a [usize],
    pub most_failures: usize,
    pub until_check: bool,
    pub repeats: usize,
    pub notes: bool,
    pub may_call: bool,
    pub counted_function: Option<&'a str>,
}

#[derive(Debug, Serialize)]
pub(crate) struct InPlace<'a> {
    pub swaps: Vec<Swap<'a>>,
    pub may_be_unloaded: bool,
    pub is_a_guess: bool,
    pub tests: &'a [usize],
    pub watched: Vec<u32>,
    pub ignored: &'a [usize],
    pub need_protocol: Vec<usize>,
    pub notes: bool,
}

#[derive(Debug, Serialize)]
pub(crate) struct Swap<'a> {
    pub file: &'a str,
    pub text: Option<String>,
    pub first_line: usize,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(crate) enum Reply {
    Paused {
        point: Point,
        can_fork: bool,
        segment: Option<Segment>,
    },
    Digests {
        units: Vec<Digest>,
    },
    Collected {
        tests: Vec<Collected>,
        /// The modules that are loaded by then, and are not the project's.
        libraries: Vec<String>,
    },
    Preloaded {
        refused: Vec<String>,
        can_fork: bool,
    },
    /// The name and the file of each module, and the project's files that were opened.
    Loaded {
        modules: Vec<(String, String)>,
        opened: Vec<String>,
    },
    Forked {
        pid: u32,
    },
    Branched {
        pid: u32,
    },
    /// The fork has ended its job with this status, and waits for another.
    Rewound {
        status: i32,
    },
    /// It leaves the job to its parent, and ends.
    Declined,
    /// The branch of this process has ended, with this status.
    Returned {
        status: i32,
        pid: u32,
    },
    Unavailable,
    Failed {
        how: How,
        by_check: bool,
        message: String,
        test: Option<usize>,
        id: String,
    },
    Excused {
        test: usize,
    },
    Done {
        is_whole: bool,
        is_repeated: bool,
    },
    /// Each test that has passed, with the places of the watched slots that it has set.
    #[serde(rename = "ran_in_place")]
    RanInPlace {
        passed: Vec<(usize, Vec<usize>)>,
        is_whole: bool,
    },
    NotLoaded,
    /// The fork has ended; or if there is none, the worker.
    Ended {
        status: i32,
    },
    Fault {
        traceback: String,
    },
    /// Not the worker's: the controller killed it for passing a limit.
    #[serde(skip)]
    Stopped(workspace::Excess),
    /// The process, which is taking long, has seen that it is going round a loop.
    Looping {
        function: String,
        turn_seconds: f64,
    },
    /// The most that a loop of the counted function can have gone round, if that is known.
    Counted {
        turns: Option<u64>,
    },
    #[serde(rename = "called_directly")]
    CalledDirectly,
    /// The process has proved that it is in an endless loop, and ends.
    Endless,
}

#[derive(Debug, Default, Deserialize)]
pub(crate) struct Segment {
    pub first_opened: Vec<String>,
    pub read: Vec<String>,
    pub has_called: bool,
    pub draws: bool,
    pub cpu_seconds: f64,
    pub fixture_lasts_to: Option<usize>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Digest {
    Digest(String),
    Error(String),
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Collected {
    pub id: String,
    pub file: String,
    pub is_function: bool,
}

impl Reply {
    pub fn unexpected(&self) -> Error {
        Error::Internal(format!("a worker answered {self:?}"))
    }
}
