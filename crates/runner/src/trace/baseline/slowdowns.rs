//! Says why a suite is not on the fastest route.

use project::Launch;
use workspace::Workspace;

use crate::protocol::Kind;
use crate::trace::Trace;

const WHOLE_COMMAND: &str = "Slower: the whole command was run for each mutant, since";
/// Where fewer tests than this share can't be forked, the cost is too small to tell.
const NOTABLE_SHARE: f64 = 0.1;

/// `failing` is the first test that fails, if any ran.
pub(super) fn broken_by_the_worker(failing: Option<&String>) -> String {
    format!(
        "{WHOLE_COMMAND} {} passes only without mutascope's plugin.",
        failing.map_or("the suite", |it| it)
    )
}

pub(super) fn script_is_not_followed() -> String {
    format!("{WHOLE_COMMAND} its script does not just make one run of unittest's or Django's runner.")
}

pub(super) fn needs_a_shell() -> String {
    format!("{WHOLE_COMMAND} it does more than start pytest, or Python on one script or module.")
}

/// Those that a finished trace shows.
pub(super) fn of(trace: &Trace, workspace: &Workspace) -> Vec<String> {
    let blind = trace.is_blind.then(|| {
        "Slower: each mutant faced all of the tests, and none is called not-covered, since the tests do not load with \
         probes in the source."
            .to_owned()
    });
    let opaque = trace.opaque.first().map(|&test| {
        format!(
            "Slower: each mutant faced the tests that fail with probes in the source, which are {} in all, from {} on.",
            trace.opaque.len(),
            trace.tests[test as usize].id
        )
    });
    let unguarded = trace.unguarded.as_ref().map(|it| {
        format!("Slower: each native mutant got a build of its own, since guards fail {}.", it.cause)
    });
    [blind, opaque, unguarded, unforked(trace, workspace)].into_iter().flatten().collect()
}

fn unforked(trace: &Trace, workspace: &Workspace) -> Option<String> {
    let reached = trace.tests.iter().filter(|it| it.seconds > 0.0).count();
    let count = reached.saturating_sub(trace.points.iter().filter(|it| it.0 == Kind::Test).count());
    if !workspace.origin.may_fork
        || matches!(trace.launch, Launch::Command(_))
        || count as f64 <= reached as f64 * NOTABLE_SHARE
    {
        return None;
    }
    // The name of a server or a file may hold a secret, and this is stored.
    let outside =
        trace.outside.as_ref().map(|_| "it has used a server, or changed a file, outside its copy".into());
    let cause = outside.or_else(|| workspace.fork_obstacle())?;
    Some(format!("Slower: the suite can't be forked before {count} of {reached} tests, since {cause}."))
}
