//! `cover`: tests that reach every branch of a file or a function.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use audit::{Copy, Plain};
use languages::{Source, python};
use model::{Error, Result, SCHEMA};
use project::{Project, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::RealPath;

use crate::altered_search::{self, AlteredSearch, failed_imports, with_arguments};
use crate::checking::Checker;
use crate::destination::Destination;
use crate::drafts::{Draft, Drafts};
use crate::formatting::Formatter;
use crate::search::{self, Options, Test, module_of};
use crate::surroundings::Surroundings;
use crate::time_limit::{Deadline, Stop, TimeLimit};

/// Of the time. The rest is for checking the tests.
const SEARCHS_SHARE: f64 = 0.7;

#[derive(Debug, Default, Serialize)]
pub struct Covered {
    pub schema: u32,
    /// None if no test was found.
    pub output: Option<PathBuf>,
    pub tests: usize,
    pub reached: Vec<Branch>,
    pub not_reached: Vec<Branch>,
    pub bugs: Vec<Bug>,
    /// What cut the search short, if anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stop>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Branch {
    pub function: String,
    pub line: usize,
    pub branch: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub tried: String,
    #[serde(skip_serializing)]
    number: i64,
    #[serde(skip_serializing)]
    is_loaded: bool,
}

/// A call that fails one of the code's own `assert`s.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bug {
    pub file: String,
    pub line: usize,
    pub call: String,
}

/// What the search says first.
#[derive(Deserialize)]
struct Survey {
    refusal: Option<String>,
    functions: Vec<String>,
    loader: Vec<String>,
}

/// For one function.
#[derive(Deserialize)]
struct Found {
    tests: Vec<Test>,
    bugs: Vec<Bug>,
    branches: Vec<Branch>,
}

#[derive(Default)]
struct Findings {
    survey: Option<Survey>,
    by_function: BTreeMap<usize, Found>,
}

/// The file, relative to the project's root, and the function if one is named.
fn target_of<'t>(
    project: &Project,
    settings: &Settings,
    target: &'t str,
) -> Result<(String, Option<&'t str>)> {
    let (path, function) =
        target.rsplit_once("::").map_or((target, None), |(path, function)| (path, Some(function)));
    let refuse = |cause: String| Error::Usage(format!("cannot cover {path}: {cause}"));
    let real = Path::new(path).real().map_err(|error| refuse(format!("{error}; name a Python file")))?;
    let file = real.strip_prefix(&project.root).ok().and_then(Path::to_str).filter(|it| it.ends_with(".py"));
    let file = file.ok_or_else(|| {
        refuse("it is no Python file of this project; run mutascope in the file's folder".into())
    })?;
    let module = Source::read(&project.root, file)
        .and_then(|source| python::analyse(source, &settings.selection().unwrap_or_default()));
    let module = module.map_err(refuse)?;
    let names = module.functions.iter().map(|(function, _)| &*function.name);
    match function
        .filter(|wanted| !names.clone().any(|name| format!(".{name}.").contains(&format!(".{wanted}."))))
    {
        Some(wanted) => Err(refuse(languages::catalog::unknown("function", wanted, names))),
        None => Ok((file.into(), function)),
    }
}

/// The same call may take another path there, so only that run says what a test reaches, and what is a bug.
fn repeat_in_real_surroundings(
    copy: &Copy,
    order: &Value,
    tests: &mut [Test],
    bugs: &mut Vec<Bug>,
) -> Result<()> {
    #[derive(Deserialize)]
    struct Repeated {
        case: String,
        reaches: Vec<i64>,
        bug: Option<(String, usize)>,
    }
    let cases = Vec::from_iter(tests.iter().map(|it| &it.case).chain(bugs.iter().map(|it| &it.call)));
    let (order, mut repeated) =
        (search::with(&with_arguments(copy, order), json!({"do": "repeat", "cases": cases})), HashMap::new());
    search::ask(copy, search::SEARCH, &order, |it: Repeated| drop(repeated.insert(it.case.clone(), it)))?;
    for test in tests {
        test.reaches = repeated.get(&test.case).map(|it| it.reaches.clone()).unwrap_or_default();
    }
    bugs.retain(|bug| repeated.get(&bug.call).is_some_and(|it| it.bug == Some((bug.file.clone(), bug.line))));
    Ok(())
}

fn search_functions(
    search: &mut AlteredSearch,
    (options, deadline): (&Options, Deadline),
    findings: &Mutex<Findings>,
) -> Result<()> {
    let (order, next, workers) = (&search.order, AtomicUsize::new(0), search.copies.len());
    let findings = || findings.lock().unwrap_or_else(PoisonError::into_inner);
    let work = |_, altered: &mut _| {
        let mut conversation = altered_search::start(altered, order)?;
        let survey: Survey = conversation.hear(&altered.copy)?;
        let functions = survey.functions.clone();
        findings().survey = Some(survey);
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for (number, function) in numbers.map_while(|it| Some((it, functions.get(it)?))) {
            (options.say)(&format!("[{}/{}] Searching {function}", number + 1, functions.len()));
            let share = 0.7 * deadline.seconds_left() * workers as f64 / (functions.len() - number) as f64;
            conversation.say(&json!({"function": function, "budget": options.budget.min(share.max(0.5))}))?;
            let found = conversation.hear(&altered.copy)?;
            findings().by_function.insert(number, found);
        }
        Ok(Vec::<()>::new())
    };
    search::in_each(&mut search.copies, work).map(drop)
}

pub fn cover(
    project: &Project,
    settings: &Settings,
    target: &str,
    output: &Path,
    options: &Options,
) -> Result<Covered> {
    let (file, function) = target_of(project, settings, target)?;
    if output.extension().is_none_or(|it| it != "py")
        || output.real().is_ok_and(|it| it == project.root.join(&file))
    {
        return Err(Error::Usage("--output must name a new Python file, such as test_cover.py".into()));
    }
    options.check()?;
    let destination = Destination::new(&project.root, output, options.force)?;
    let (limit, mut covered) =
        (TimeLimit::start(options.max_time, options.say), Covered { schema: SCHEMA, ..Covered::default() });
    let target = (&file, function);
    limit.search(1.0, |_| {
        write_tests((project, settings), target, destination, (options, &limit), &mut covered)
    })?;
    Ok(Covered { stopped: limit.stop(), ..covered })
}

fn write_tests(
    (project, settings): (&Project, &Settings),
    (file, function): (&String, Option<&str>),
    destination: Destination,
    (options, limit): (&Options, &TimeLimit),
    covered: &mut Covered,
) -> Result<()> {
    let plain = Plain::new(project, settings)?;
    plain.require_pytest()?;
    let import_root =
        destination.import_root(&project.root, plain.interpreter(), file).filter(|_| !plain.needs_builds());
    let (output, mut draft) = (&destination.in_copy.clone(), Draft::new(destination, import_root));
    let mut copy = plain.unedited("search")?;
    search::install(&copy)?;
    copy.write(output, b"")?;
    let (module, checker) = (module_of(&project.root, file).0, &Checker::new(true, 0.0, limit));
    let surroundings = Surroundings::new(project, &plain, None, vec![file]).without(output);
    let (mut order, findings) = (Value::Null, Mutex::default());
    limit.search(SEARCHS_SHARE, |deadline| {
        let first = options.order(&[file], vec![module.clone()], deadline)?;
        let first = search::with(
            &first,
            json!({"do": "cover", "function": function, "nearest": [], "first_tests": []}),
        );
        let workers = if function.is_some() { 1 } else { options.jobs };
        let mut search =
            AlteredSearch::prepare(&surroundings, (&mut copy, checker), (&first, output), workers)?;
        order = search.order.clone();
        search_functions(&mut search, (options, deadline), &findings)
    })?;
    let Findings { survey, by_function } = findings.into_inner().unwrap_or_else(PoisonError::into_inner);
    let Some(Survey { refusal, loader, .. }) = survey else { return Ok(()) };
    copy.write(output, b"")?;
    if let Some(refusal) = refusal {
        return Err(Error::CannotJudge(match failed_imports(&copy, copy.python(), &order)? {
            0 => format!(
                "with other variables, another home folder and other ignored files, {refusal}; so any result \
                 may be secret. Have the file read that setting in the function that needs it"
            ),
            _ => format!(
                "{refusal}; make the file importable first. If a conftest file does that, give --output a place \
                 where that one applies"
            ),
        }));
    }
    if !loader.is_empty() {
        draft.loader =
            [vec![format!("SOURCE = {}", draft.destination.path_to(file.as_ref()))], loader].concat();
    }
    let (mut branches, mut bugs) = (Vec::new(), Vec::<Bug>::new());
    for found in by_function.into_values() {
        draft.tests.extend(Vec::from_iter(
            found.tests.into_iter().filter(|new| draft.tests.iter().all(|it| it.case != new.case)),
        ));
        bugs.extend(Vec::from_iter(
            found.bugs.into_iter().filter(|new| bugs.iter().all(|it| it.line != new.line)),
        ));
        branches.extend(found.branches);
    }
    if limit.finish(|| repeat_in_real_surroundings(&copy, &order, &mut draft.tests, &mut bugs))?.is_none() {
        return Ok(());
    }
    let packages = &BTreeSet::from([module.split('.').next().unwrap_or_default().to_owned()]);
    let mut drafts = Drafts { files: vec![draft], packages, suite: &BTreeSet::new(), checker };
    if let Some(said) = drafts.keep_the_steady(&mut copy, limit, options)? {
        let advice = "pytest cannot run the new tests there; try another --output. It says";
        return Err(Error::CannotJudge(format!("{advice}:\n{said}")));
    }
    let tests = Vec::from_iter(drafts.files.iter().flat_map(|it| &it.tests));
    let hits: HashSet<i64> = tests.iter().flat_map(|test| &test.reaches).copied().collect();
    (covered.reached, covered.not_reached) =
        branches.into_iter().partition(|it| it.is_loaded || hits.contains(&it.number));
    covered.reached.iter_mut().for_each(|it| it.tried.clear());
    (covered.tests, covered.bugs) = (tests.len(), bugs);
    for draft in drafts.files.iter().filter(|it| !it.tests.is_empty()) {
        let formatter = Formatter::of(&project.root, plain.interpreter());
        draft.destination.write(&formatter.format(&mut copy, output, &draft.text)?)?;
        covered.output = Some(draft.destination.path.clone());
    }
    Ok(())
}
