//! `cover`: tests that reach every branch of a file or a function.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use audit::{Copy, Plain};
use languages::{Source, python};
use model::{Error, Result, SCHEMA};
use project::{Project, Settings};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use system::RealPath;

use crate::altered_search::{AlteredSearch, failed_imports};
use crate::destination::Destination;
use crate::replay::{Draft, Replay};
use crate::search::{self, Options, Test, module_of};
use crate::surroundings::Surroundings;

#[derive(Debug, Default, Serialize)]
pub struct Covered {
    pub schema: u32,
    /// None if no test was found.
    pub output: Option<PathBuf>,
    pub tests: usize,
    pub reached: Vec<Branch>,
    pub not_reached: Vec<Branch>,
    pub bugs: Vec<Bug>,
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Found {
    refusal: Option<String>,
    target: String,
    loader: Vec<String>,
    tests: Vec<Test>,
    bugs: Vec<Bug>,
    branches: Vec<Branch>,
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
        (search::with(order, json!({"do": "repeat", "cases": cases})), HashMap::new());
    search::ask(copy, search::SEARCH, &order, |it: Repeated| drop(repeated.insert(it.case.clone(), it)))?;
    for test in tests {
        test.reaches = repeated.get(&test.case).map(|it| it.reaches.clone()).unwrap_or_default();
    }
    bugs.retain(|bug| repeated.get(&bug.call).is_some_and(|it| it.bug == Some((bug.file.clone(), bug.line))));
    Ok(())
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
    let destination = Destination::new(&project.root, output, options.force)?;
    let plain = Plain::new(project, settings)?;
    plain.require_pytest()?;
    let import_root =
        destination.import_root(&project.root, plain.interpreter(), &file).filter(|_| !plain.needs_builds());
    let mut draft = Draft::new(destination, import_root);
    let workers = if function.is_some() { 1 } else { options.jobs };
    let mut copy = plain.unedited("search")?;
    search::install(&copy)?;
    let module = module_of(&project.root, &file).0;
    let order = options.order(&[&file], vec![module.clone()])?;
    copy.write(&draft.destination.in_copy, b"")?;
    let surroundings =
        Surroundings::new(project, &plain, None, vec![&file]).without(&draft.destination.in_copy);
    let part = |worker| json!({"do": "cover", "function": function, "worker": worker, "workers": workers});
    let announce = |found: &Found| {
        if found.refusal.is_none() {
            (options.say)(&format!("{}: {} cases", found.target, found.tests.len()));
        }
    };
    let found = AlteredSearch::prepare(&surroundings, &mut copy, &order, workers)?.ask(part, announce)?;
    let (mut covered, mut branches) = (Covered { schema: SCHEMA, ..Covered::default() }, Vec::new());
    for found in found {
        if let Some(refusal) = found.refusal {
            return Err(Error::CannotJudge(match failed_imports(&copy, copy.python(), &order)? {
                0 => format!(
                    "with other variables, another home folder and other ignored files, {refusal}; so any result \
                     may be secret. Have the file read that setting in the function that needs it"
                ),
                _ => format!("{refusal}; make the file importable first"),
            }));
        }
        if !found.loader.is_empty() {
            draft.loader =
                [vec![format!("SOURCE = {}", draft.destination.path_to(file.as_ref()))], found.loader]
                    .concat();
        }
        draft.tests.extend(Vec::from_iter(
            found.tests.into_iter().filter(|new| draft.tests.iter().all(|it| it.case != new.case)),
        ));
        covered.bugs.extend(Vec::from_iter(
            found.bugs.into_iter().filter(|new| covered.bugs.iter().all(|it| it.line != new.line)),
        ));
        branches.extend(found.branches);
    }
    repeat_in_real_surroundings(&copy, &order, &mut draft.tests, &mut covered.bugs)?;
    let packages = BTreeSet::from([module.split('.').next().unwrap_or_default().to_owned()]);
    Replay { copy: &mut copy, drafts: std::slice::from_mut(&mut draft), packages: &packages }
        .keep_the_steady()?;
    let hits: HashSet<i64> = draft.tests.iter().flat_map(|test| &test.reaches).copied().collect();
    (covered.reached, covered.not_reached) =
        branches.into_iter().partition(|it| it.is_loaded || hits.contains(&it.number));
    covered.reached.iter_mut().for_each(|it| it.tried.clear());
    covered.tests = draft.tests.len();
    if covered.tests > 0 {
        draft.destination.write(&draft.text)?;
        covered.output = Some(output.to_owned());
    }
    Ok(covered)
}
