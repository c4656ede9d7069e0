//! One JSON object on a line, each way. Tests are named by their place in the trace.

use model::How;
use serde::{Deserialize, Serialize};

#[derive(Debug, Serialize)]
#[serde(tag = "do", rename_all = "lowercase")]
pub(crate) enum Order<'a> {
    Fork,
    Prepare {
        tests: Vec<&'a (String, usize)>,
        indirect: Vec<usize>,
        imports: &'a [String],
        files: &'a [String],
        patterns: &'a [(String, u32)],
    },
    Digest {
        texts: &'a [String],
    },
    Configure {
        arguments: Vec<String>,
        probes: bool,
        explains: bool,
    },
    Collect {
        files: Option<Vec<&'a str>>,
        tests: Option<&'a [usize]>,
    },
    Modules,
    /// Lists the tests, after dropping all but `only`.
    Describe {
        only: Option<Vec<&'a (String, usize)>>,
    },
    Warm {
        files: &'a [String],
        /// To set up now, each through a test that uses it.
        fixtures: &'a [(usize, String)],
    },
    Trace {
        direct: bool,
    },
    /// Goes on with the trace.
    Resume,
    Run {
        tests: Option<&'a [usize]>,
        skip: &'a [usize],
        swap: Option<Swap<'a>>,
        /// Asks what the tests leave behind, and names those that the trace saw leave something.
        writers: Option<&'a [usize]>,
        /// Whether tests that need nothing of pytest may be called without it.
        direct: bool,
        /// Whether to first undo what earlier tests left behind.
        restore: bool,
        /// Whether lasting fixtures end with the last test.
        whole_session: bool,
    },
    /// Ends the session and the interpreter as pytest does.
    Finish,
}

#[derive(Debug, Serialize)]
pub(crate) struct Swap<'a> {
    pub mutant: usize,
    pub file: &'a str,
    /// The unit with the mutant in it; none unless the mutant is in the body of a `def`.
    pub text: Option<String>,
    pub first_line: usize,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "is", rename_all = "lowercase")]
pub(crate) enum Reply {
    Forked {
        pid: u32,
    },
    Prepared {
        forkable: bool,
    },
    Digests {
        units: Vec<Digest>,
    },
    Configured {
        forkable: bool,
    },
    /// `errors` are the id and the message of each collector that failed.
    Collected {
        errors: Vec<(String, String)>,
        count: usize,
        forkable: bool,
    },
    /// The name and the file of each module.
    Modules {
        loaded: Vec<(String, String)>,
    },
    Tests {
        tests: Vec<Collected>,
    },
    /// What ran since the last pause was this wide fixture's code, or with no number the test's.
    Fixture {
        number: Option<usize>,
    },
    Test(TestReport),
    /// With the regular expressions that are in `re`'s cache, and their flags.
    Traced {
        patterns: Vec<(String, u32)>,
        /// The files that were read, and the folders that were listed.
        opened: Vec<String>,
        listed: Vec<String>,
    },
    /// The process has proved that it is in an endless loop, and ends.
    Endless,
    Done,
    Ran {
        failure: Option<Failure>,
        wrote: Vec<Write>,
        dirty: bool,
    },
    /// The mutant can't be swapped in, or a fixture can't be set up ahead.
    Unavailable,
    /// A test that was called directly did something that only pytest can judge.
    Undecided,
    /// What earlier tests left behind could not be undone.
    Dirty,
    Ended {
        depth: usize,
        status: i32,
    },
    Fault {
        traceback: String,
    },
    /// Not the worker's: the controller killed it for passing a limit. True if more time would not help.
    #[serde(skip)]
    Stopped {
        how: How,
        is_endless: bool,
    },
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
    pub key: (String, usize),
    pub file: String,
    /// False for a doctest, whose file may be source.
    pub is_function: bool,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub(crate) struct TestReport {
    pub failure: Option<String>,
    pub skipped: bool,
    /// Whether it passed when called without pytest.
    pub direct: bool,
    pub seconds: f64,
    /// The time of the wide fixtures that it was first to need.
    pub fixture_seconds: f64,
    /// The files that own the state that it changed; an empty name is the whole process.
    pub wrote: Vec<String>,
    /// Whether it left files that a later test could read.
    pub wrote_files: bool,
    /// The Python files that it read as text.
    pub read: Vec<String>,
    /// Whether it uses a port or a file that other lanes would use too.
    pub exclusive: bool,
    pub starts_programs: bool,
    /// Whether it drew from a `random` that the project has not seeded.
    pub draws: bool,
    /// Each wide fixture that ended with it: its number, and the test that set it up.
    pub ended_fixtures: Vec<(usize, usize)>,
    /// The session fixtures that it set up and that forks could share: each one's number, name and time.
    pub lasting_fixtures: Vec<(usize, String, f64)>,
}

/// The test that changed some state if it is known, the state's owner, and a digest of it if one can be made.
pub(crate) type Write = (Option<usize>, String, Option<String>);

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub(crate) struct Failure {
    pub how: How,
    /// None outside any test, and for a test that exists only with the mutant.
    pub test: Option<usize>,
    pub id: Option<String>,
    /// For a timeout: whether it is proved that the test would never end.
    #[serde(default)]
    pub is_endless: bool,
    /// Whether one of the test's own checks failed.
    #[serde(default)]
    pub by_check: bool,
}

impl Failure {
    pub fn new(how: How, test: Option<usize>, id: Option<String>) -> Self {
        Self { how, test, id, is_endless: false, by_check: false }
    }
}
