//! Runs the mutants of C and C++ again under AddressSanitizer and UBSan. That explains a verdict and never
//! changes one, since the user's suite would not see what they do.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use model::{Context, How, Language, Mutant, Result, Run, Sanitized, TestStatus, Verdict};
use native::{Build, Placement, Switch};
use project::Project;
use regex::Regex;

use crate::{Copy, Exit, Plain};

/// Of the tests that reach a survivor, it faces this many, the quickest first.
const MOST_TESTS: usize = 40;
/// LeakSanitizer would miss any object that Python's collector has in its lists, so blocks are counted at exit.
const OPTIONS: &str = "detect_leaks=0:atexit=1:allocator_may_return_null=1:handle_segv=2";

const REPORTS: &str = "reports";
const NOTE: &str = "Under the sanitizers,";

static BLOCKS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"M (malloced \(.*\)|freed) by (\d+) calls").expect("the pattern is valid"));

/// What the sanitizers said of one run.
struct Said {
    overruns: bool,
    /// The places of undefined behaviour.
    undefined: BTreeSet<String>,
    /// Those still in use at exit, if all tests passed.
    blocks: Option<i64>,
    seconds: f64,
}

/// A mutant's place in the run, its switch, and whether it was killed.
type Trial = (usize, Switch, bool);

pub fn sanitize(project: &Project, run: &mut Run, jobs: usize, say: &dyn Fn(&str)) -> Result<()> {
    let is_wanted = |it: &Mutant| {
        let is_ordinary_kill = it
            .judgement
            .as_ref()
            .and_then(|it| it.how)
            .is_some_and(|it| !matches!(it, How::Timeout | How::Memory));
        matches!(it.language, Language::C | Language::Cpp)
            && it.insight.sanitizers.is_none()
            && (is_ordinary_kill || it.verdict() == Some(Verdict::Survived))
    };
    let wanted = Vec::from_iter((0..run.mutants.len()).filter(|&it| is_wanted(&run.mutants[it])));
    if wanted.is_empty() {
        return Ok(());
    }
    say("Building with sanitizers");
    let plain = Plain::like(project, run, jobs)?;
    let files = BTreeSet::from_iter(wanted.iter().map(|&it| run.mutants[it].file.clone()));
    let Some(build) = plain.sanitized_build(files.into_iter().collect())? else { return Ok(()) };
    // Mutants that face the same tests share the runs with no mutant.
    let mut groups: HashMap<Vec<String>, Vec<Trial>> = HashMap::new();
    for (place, mutant) in wanted.iter().map(|&it| (it, &run.mutants[it])) {
        if let Some(&Placement::Switch(switch)) = build.placements.get(&mutant.id) {
            groups.entry(tests_for(run, mutant)).or_default().push((place, switch, mutant.is_killed()));
        }
    }
    let all: usize = groups.values().map(Vec::len).sum();
    let begun = AtomicUsize::new(0);
    let tell = |words: &str| {
        say(words);
        Ok(())
    };
    let found = system::with_news(
        tell,
        &format!("Running {all} mutants under the sanitizers"),
        || format!("{} begun", begun.load(Ordering::Relaxed)),
        || try_groups(&plain, &build, Vec::from_iter(groups), jobs, &begun),
    )?;
    found.into_iter().for_each(|(place, it)| run.mutants[place].insight.sanitizers = it);
    run.notes.retain(|it| !it.starts_with(NOTE));
    let count = |kinds: &[Sanitized], verdict| {
        run.mutants
            .iter()
            .filter(|it| {
                it.verdict() == Some(verdict) && it.insight.sanitizers.is_some_and(|it| kinds.contains(&it))
            })
            .count()
    };
    let unsound = [Sanitized::Overruns, Sanitized::Undefined];
    let [leak, overrun, neither] =
        [&[Sanitized::Leaks][..], &unsound, &[Sanitized::Clean]].map(|it| count(it, Verdict::Survived));
    let kills = count(&unsound, Verdict::Killed);
    run.notes.push(format!("{NOTE} survivors that leak: {leak}; that overrun or are undefined: {overrun}; neither: {neither}. Kills that rest on undefined behaviour: {kills}."));
    Ok(())
}

fn try_groups(
    plain: &Plain,
    build: &Build,
    groups: Vec<(Vec<String>, Vec<Trial>)>,
    jobs: usize,
    begun: &AtomicUsize,
) -> Result<Vec<(usize, Option<Sanitized>)>> {
    let libraries = native::sanitizer_libraries(build)?;
    // Only a run of the suite shows whether copies of it would disturb each other.
    let mut first = plain.with_build("sanitized", Some(build))?;
    first.learn(&under_sanitizers(&first, &libraries, &first.suite())?, system::NOWHERE.as_ref())?;
    let workers = if plain.is_shared() { 1 } else { jobs };
    let try_group = |thread, (tests, trials): &(Vec<String>, Vec<Trial>)| {
        let copy = plain.with_build(&format!("sanitized-{thread}"), Some(build))?;
        Bench { copy, libraries: &libraries, tests }.try_all(trials, begun)
    };
    Ok(native::spread(workers, &groups, try_group, |_| {})?.concat())
}

/// With none, the whole suite.
fn tests_for(run: &Run, mutant: &Mutant) -> Vec<String> {
    if run.invocation.test_command.is_some() {
        return Vec::new();
    }
    if let Some(killer) =
        mutant.judgement.as_ref().and_then(|it| it.killed_by.first()).filter(|it| it.contains("::"))
    {
        return vec![killer.clone()];
    }
    let mut tests = mutant.insight.reached_by.clone();
    tests.retain(|&it| run.tests[it].status == TestStatus::Passed);
    tests.sort_by(|&a, &b| run.tests[a].seconds.total_cmp(&run.tests[b].seconds));
    tests.truncate(MOST_TESTS);
    tests.sort_unstable();
    tests.into_iter().map(|it| run.tests[it].id.clone()).collect()
}

struct Bench<'a> {
    copy: Copy<'a>,
    libraries: &'a [PathBuf],
    tests: &'a [String],
}

impl Bench<'_> {
    /// Nothing is said of a mutant whose tests don't pass here with no mutant.
    fn try_all(mut self, trials: &[Trial], begun: &AtomicUsize) -> Result<Vec<(usize, Option<Sanitized>)>> {
        let usual = self.run(None)?;
        let Some(blocks) = usual.blocks else { return Ok(Vec::new()) };
        let mut most_blocks = None;
        let try_one = |&(place, switch, is_killed): &Trial| {
            let own = self.run(Some((switch, usual.seconds)))?;
            let found = match own.blocks {
                _ if own.overruns => Sanitized::Overruns,
                _ if !own.undefined.is_subset(&usual.undefined) => Sanitized::Undefined,
                _ if is_killed => Sanitized::Clean,
                None => return Ok((place, None)),
                Some(own) if own <= blocks => Sanitized::Clean,
                // The count can vary by itself, so each side gets a second run.
                Some(own) => {
                    if most_blocks.is_none() {
                        most_blocks = self.run(None)?.blocks.max(Some(blocks));
                    }
                    let again = self.run(Some((switch, usual.seconds)))?.blocks;
                    if again.min(Some(own)) > most_blocks { Sanitized::Leaks } else { Sanitized::Clean }
                }
            };
            Ok((place, Some(found)))
        };
        trials.iter().inspect(|_| _ = begun.fetch_add(1, Ordering::Relaxed)).map(try_one).collect()
    }

    /// A mutant comes with the time that its tests usually take.
    fn run(&mut self, mutant: Option<(Switch, f64)>) -> Result<Said> {
        let (reports, began) = (self.copy.scratch(REPORTS), Instant::now());
        system::tree::remove(&reports)
            .and_then(|()| std::fs::create_dir(&reports))
            .cannot("write in .mutascope")?;
        let suite =
            if self.tests.is_empty() { self.copy.suite() } else { self.copy.pytest(false, self.tests) };
        let command = under_sanitizers(&self.copy, self.libraries, &suite)?;
        let exit = match mutant {
            None => self.copy.learn(&command, system::NOWHERE.as_ref())?,
            Some((switch, seconds)) => {
                self.copy.set_switch(switch.state, switch.value)?;
                let exit = self.copy.run(&command, seconds, system::NOWHERE.as_ref())?;
                self.copy.set_switch(switch.state, 0).map(|()| exit)?
            }
        };
        self.copy.restore()?;
        let files = std::fs::read_dir(&reports).into_iter().flatten().flatten();
        let text: String = files
            .flat_map(|it| std::fs::read(it.path()))
            .map(|it| String::from_utf8_lossy(&it).into_owned())
            .collect();
        let counts = BLOCKS
            .captures_iter(&text)
            .flat_map(|it| it[2].parse::<i64>().map(|count| if &it[1] == "freed" { -count } else { count }));
        Ok(Said {
            overruns: text.contains("ERROR: AddressSanitizer"),
            undefined: text
                .lines()
                .filter_map(|it| Some(it.split_once(": runtime error:")?.0.into()))
                .collect(),
            blocks: (exit == Exit::SUCCESS).then(|| counts.sum()),
            seconds: began.elapsed().as_secs_f64(),
        })
    }
}

/// Through `env`, so that the supervisor does not load them too.
fn under_sanitizers(copy: &Copy, libraries: &[PathBuf], suite: &Command) -> Result<Command> {
    let libraries = std::env::join_paths(libraries).cannot("name the sanitizers' libraries")?;
    let log = format!("log_path=\"{}\"", copy.scratch(REPORTS).join("report").display());
    let mut command = copy.inside(Command::new("env"));
    command
        .arg(format!("LD_PRELOAD={}", libraries.display()))
        .arg(suite.get_program())
        .args(suite.get_args());
    command.env("ASAN_OPTIONS", format!("{OPTIONS}:{log}")).env("UBSAN_OPTIONS", log);
    command.env("PYTHONMALLOC", "malloc").env("PYTHONHASHSEED", "1");
    Ok(command)
}
