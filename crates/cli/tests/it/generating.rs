use std::collections::BTreeMap;

use model::Verdict;
use serde_json::{Value, json};

use crate::harness::{Project, must};

const PACKAGES: &[&str] = &["pytest", "pytest-cov", "ruff", "z3-solver"];
const IS_CLEAN: &str = "ruff check --no-cache --extend-select I,B,PT006 out && ruff format --no-cache --diff out && pytest -q out";

fn written(project: &Project, arguments: &[&str]) -> Value {
    let result = must(project.command(arguments).args(["--json", "-"]));
    project.shell(IS_CLEAN);
    serde_json::from_str(&result).unwrap()
}

fn branches_missed_by_coverage(project: &Project, file: &str) -> Value {
    project.shell("pytest -q out --cov=. --cov-branch --cov-report=json");
    serde_json::from_str::<Value>(&project.read("coverage.json")).unwrap()["files"][file]["missing_branches"]
        .clone()
}

#[test]
#[ignore = "slow"]
fn a_generated_test_kills_the_product_and_the_old_tests_still_count() {
    let project = Project::copy_of("tests/cases/layout/divide").needing(PACKAGES);
    let id = project.mutants_making(&project.run(&[]), "shares.py", 4, "return a * b")[0].id.clone();
    assert_eq!(written(&project, &["generate", "--output", "out"])["killed"], json!([id]));
    project.mutascope(&["generate", "--output", "out"]).expect(2, "--force");
    let run = project.run(&[]);
    assert_eq!(
        (project.verdict(&run, "shares.py", 4, "return a * b"), run.tests.len()),
        (Verdict::Killed, 3)
    );
    assert!(!project.read("out/test_shares_mutants.py").contains("divide(1, 1)"));
}

const LIBRARY: &str = "\
import os, random, time

def _is_large(weight):
    return weight * 7 - 3 > 86412

class Cart:
    def __init__(self, owner):
        self.owner, self.weights = owner, []

    def add(self, weight):
        self.weights.append(weight + 1)
        return 'large' if _is_large(weight) else 'small'

def untested(words: list[str]) -> int:
    return len(words) * 2

def stamp(n):
    return time.time() // 10000 + n + random.random() // 1

def save(n):
    if n > 50:
        open(OUTSIDE, 'w').close()
        os.system('touch ' + OUTSIDE)
        return n - 1
    return 0
";

#[test]
#[ignore = "slow"]
fn methods_helpers_and_uncovered_code_get_tests_but_unsafe_and_unsteady_calls_do_not() {
    let tests = "import lib\ndef test_it():\n    assert lib.Cart('a').add(2) == 'small'\n    lib.stamp(1)\n    lib.save(1)\n";
    let project = Project::with(&[("test_lib.py", tests)]).needing(PACKAGES);
    project.write("lib.py", LIBRARY.replace("OUTSIDE", &format!("{:?}", project.outside("harm"))));
    let before = project.run(&["--operators", "arithmetic,boundary"]);
    let generated = written(&project, &["generate", "--output", "out", "--budget", "30"]);
    let after = project.run(&["--operators", "arithmetic,boundary"]);
    for mutant in before.mutants.iter().filter(|it| it.is_missed()) {
        let is_claimed = generated["killed"].as_array().unwrap().contains(&json!(mutant.id));
        assert_eq!(
            is_claimed,
            !matches!(mutant.function.as_deref(), Some("stamp" | "save")),
            "{mutant:?}\n{generated}"
        );
        assert_eq!(after.mutants.iter().find(|it| it.id == mutant.id).unwrap().is_killed(), is_claimed);
    }
    assert!(
        !project.outside("harm").exists()
            && !project.read("out/test_lib_mutants.py").contains("lib._is_large")
    );
}

/// The functions whose missed mutants all get a test.
fn functions_closed(source: &str, calls: &str, operators: &str) -> Vec<String> {
    let tests = format!("import datetime, lib\ndef test_it():\n    {calls}\n");
    let project = Project::with(&[("lib.py", source), ("test_lib.py", &tests)]).needing(PACKAGES);
    let run = project.run(&["--operators", operators]);
    let generated = written(&project, &["generate", "--output", "out"]);
    let mut is_closed = BTreeMap::new();
    for mutant in run.mutants.iter().filter(|it| it.is_missed()) {
        *is_closed.entry(mutant.function.clone().unwrap_or_default()).or_insert(true) &=
            generated["killed"].as_array().unwrap().contains(&json!(mutant.id));
    }
    is_closed.into_iter().filter_map(|(function, is_closed)| is_closed.then_some(function)).collect()
}

#[test]
#[ignore = "slow"]
fn an_operator_that_declines_its_operand_is_tested_without_pythons_words() {
    let source = "class Span:\n    def __add__(self, other):\n        if isinstance(other, Span):\n            \
                  return 0\n        return NotImplemented\n";
    let tests = "import lib\ndef test_it():\n    assert lib.Span() + lib.Span() == 0\n";
    let project = Project::with(&[("lib.py", source), ("test_lib.py", tests)]).needing(PACKAGES);
    project.run(&["--operators", "condition"]);
    assert_eq!(written(&project, &["generate", "--output", "out"])["not_killed"], json!([]));
    let text = project.read("out/test_lib_mutants.py");
    assert!(text.contains("span = lib.Span()\n    with pytest.raises(TypeError):"), "{text}");
}

const TIMED: &str = "\
import datetime
from time import monotonic as tick

def only_reads(n):
    began, day = tick(), datetime.datetime.now() - datetime.timedelta(days=1)  # pragma: no mutate
    elapsed = tick() - began  # pragma: no mutate
    return None if elapsed is None or day is None else n + 2

def compares(n):
    return n + 2 + datetime.date.today().year

def swallows(n):
    try:
        year = max(0, datetime.datetime.now().year)
    except TypeError:
        year = 0
    return n + 2 + year
";

#[test]
#[ignore = "slow"]
fn reading_the_clock_is_allowed_where_nothing_comes_of_it() {
    let calls = "lib.only_reads(1), lib.compares(1), lib.swallows(1)";
    assert_eq!(functions_closed(TIMED, calls, "arithmetic"), ["only_reads"]);
}

#[test]
#[ignore = "slow"]
fn an_attribute_that_source_cannot_name_is_not_checked() {
    let source = "class Box:\n    def __init__(self, n):\n        \
                  vars(self).update(dict.fromkeys(['', 'a b', 'class', 'size'], n + 2))\n";
    assert_eq!(functions_closed(source, "lib.Box(1)", "arithmetic"), ["Box.__init__"]);
}

#[test]
#[ignore = "slow"]
fn a_limit_behind_native_arithmetic_is_found_by_halving() {
    let source =
        "def fee(late):\n    if late.total_seconds() * 3 > 259323:\n        return 5\n    return 0\n";
    assert_eq!(functions_closed(source, "lib.fee(datetime.timedelta(seconds=4))", "boundary"), ["fee"]);
}

#[test]
#[ignore = "slow"]
fn a_call_that_changes_a_setting_spoils_neither_the_search_nor_the_other_new_tests() {
    let tests = "import a_settings\nimport b_prices\ndef test_it():\n    b_prices.price(1), a_settings.choose(3), a_settings.choose(1)\n";
    let settings =
        "STATE = {'rate': 1}\ndef choose(rate):\n    STATE['rate'] = rate + 6\n    return rate + 1\n";
    let prices = "from a_settings import STATE\ndef price(n):\n    return STATE['rate'] + n\n";
    let files = [("test_it.py", tests), ("a_settings.py", settings), ("b_prices.py", prices)];
    let project = Project::with(&files).needing(PACKAGES);
    let run = project.run(&["--operators", "arithmetic"]);
    let id = &project.mutants_making(&run, "b_prices.py", 3, "return STATE['rate'] - n")[0].id;
    let generated = written(&project, &["generate", "--output", "out", "--budget", "3"]);
    assert!(generated["killed"].as_array().unwrap().contains(&json!(id)));
    assert!(project.root.join("out/test_b_prices_mutants.py").exists());
    assert!(!project.root.join("out/test_a_settings_mutants.py").exists());
}

#[test]
#[ignore = "slow"]
fn a_test_that_changes_a_setting_undoes_it_with_the_project_s_own_function() {
    let source = "STATE = {'rate': 1}\ndef choose(rate):\n    STATE['rate'] = rate * 2 + 5\n    return STATE['rate']\n\
                  def version():\n    return 1\ndef reset():\n    STATE['rate'] = 1\ndef price(n):\n    return STATE['rate'] + n\n";
    assert_eq!(
        functions_closed(source, "lib.price(1), lib.choose(3), lib.reset()", "arithmetic"),
        ["choose", "price"]
    );
}

#[test]
#[ignore = "slow"]
fn the_key_of_a_table_s_changed_entry_is_passed() {
    let source = "_RATES = {str: 1, bytearray: 2 + 5}\ndef rate(kind):\n    return _RATES.get(kind)\n";
    assert_eq!(functions_closed(source, "lib.rate(str)", "arithmetic"), [""]);
}

#[test]
#[ignore = "slow"]
fn a_long_text_is_checked_where_it_differs() {
    let source =
        "def page(n):\n    return '<li>row</li>\\n' * 40 + f'<b>{n + 2}</b>\\n' + '<li>row</li>\\n' * 40\n";
    assert_eq!(functions_closed(source, "lib.page(7)", "arithmetic"), ["page"]);
}

#[test]
#[ignore = "slow"]
fn a_callable_with_no_signature_is_tried_on_each_kind_of_value() {
    let source = "import operator\npairs = operator.methodcaller('items')\n";
    assert_eq!(functions_closed(source, "lib.pairs", "string"), [""]);
}

const UNFIT: &str = "\
RETRIES = 3

def first(items):
    return items[0] if len(items) >= 0 else None

def banner():
    return 'Welcome to the shop'
";

#[test]
fn a_constant_a_sentence_and_an_accident_get_advice_and_no_test() {
    let tests =
        "import lib\ndef test_it():\n    assert lib.first([4]) == 4 and lib.RETRIES and lib.banner()\n";
    let project = Project::with(&[("lib.py", UNFIT), ("test_lib.py", tests)]);
    let run = project.run(&["--operators=boundary,number,string"]);
    let id = |line, becomes| &*project.mutants_making(&run, "lib.py", line, becomes)[0].id;
    let advised = [
        (id(1, "RETRIES = 4"), "restate"),
        (id(4, "return items[0] if len(items) > 0 else None"), "`lib.first([])`: it raises `IndexError`"),
        (id(7, "return 'XXWelcome to the shop'"), "wording"),
    ];
    let arguments = [&["generate", "--output=.", "--budget=3"], &advised.map(|it| it.0)[..]].concat();
    let generated: Value = serde_json::from_str(&must(project.command(&arguments).arg("--json=-"))).unwrap();
    assert_eq!(generated["files"], json!([]));
    for (id, words) in advised {
        let left = generated["not_killed"].as_array().unwrap().iter().find(|it| it["id"] == id).unwrap();
        assert!(left["advice"].as_str().unwrap().contains(words), "{left}");
    }
}

#[test]
fn a_module_that_needs_conftest_is_searched_after_it_and_imported_as_the_suite_does() {
    let project = Project::with(&[
        ("conftest.py", "import builtins\nbuiltins.READY = True\n"),
        ("limits.py", "READY\ndef allowed(n):\n    return n * 7 < 7000\n"),
        ("test_limits.py", "from limits import allowed\ndef test_it():\n    assert allowed(len('ab'))\n"),
    ]);
    let project = project.needing(PACKAGES);
    project.run(&["--operators=boundary"]);
    let said = must(&mut project.command(&["generate", "--output=out"]));
    let text = project.read("out/test_limits_mutants.py");
    assert!(text.contains("assert allowed(1000) is False"), "{said}{text}");
}

#[test]
fn code_that_is_not_to_be_covered_gets_no_test() {
    let source = "def kind(n):\n    if n is None:  # pragma: no cover\n        return 1 < len([n])\n    return n * 7 < 7000\n";
    let tests = "from lib import kind\ndef test_it():\n    assert kind(len('ab'))\n";
    let project = Project::with(&[("lib.py", source), ("test_lib.py", tests)]).needing(PACKAGES);
    project.run(&["--operators=boundary"]);
    let generated = written(&project, &["generate", "--output=out"]);
    assert_eq!(generated["killed"].as_array().unwrap().len(), 1, "{generated}");
    assert!(generated["not_killed"][0]["advice"].as_str().unwrap().contains("no cover"), "{generated}");
}

#[test]
fn two_parts_of_one_long_text_both_keep_their_checks() {
    let source = "def _top(n):\n    return n + 4\ndef _end(n):\n    return n + 9\ndef page(n):\n    \
                  return f'<h1>{_top(n)}</h1>\\n' + '<hr>\\n' * 40 + f'<p>{_end(n)}</p>\\n'\n";
    let tests = "from lib import page\ndef test_it():\n    assert page(30)\n";
    let project = Project::with(&[("lib.py", source), ("test_lib.py", tests)]).needing(PACKAGES);
    let run = project.run(&["--operators=arithmetic"]);
    let id = |line, becomes| &*project.mutants_making(&run, "lib.py", line, becomes)[0].id;
    let ids = [id(2, "return n - 4"), id(4, "return n - 9")];
    written(&project, &[&["generate", "--output=out", "--budget=3"], &ids[..]].concat());
    let again = project.run(&["--operators=arithmetic"]);
    assert_eq!(again.mutants.iter().filter(|it| ids.contains(&&*it.id) && it.is_killed()).count(), 2);
}

#[test]
fn a_script_is_not_run_by_importing_it() {
    let project = Project::with(&[
        ("release.py", "def is_due(days):\n    return days > 7\nwhile True:\n    is_due(1)\n"),
        ("limits.py", "def allowed(n):\n    return n * 7 < 7000\nprint('loaded')\n"),
        ("test_limits.py", "from limits import allowed\ndef test_it():\n    assert allowed(len('ab'))\n"),
    ]);
    let project = project.needing(PACKAGES);
    project.run(&["--operators=boundary"]);
    let generated = written(&project, &["generate", "--output=out"]);
    assert_eq!(generated["killed"].as_array().unwrap().len(), 1, "{generated}");
    assert!(generated["not_killed"][0]["tried"].as_str().unwrap().contains("would run it"), "{generated}");
}

/// The second function's mutant is equivalent, and slow enough to keep a search busy for all of its budget.
fn with_an_endless_search() -> Project {
    let source =
        "import time\ndef price(n):\n    return n + 2\ndef wait(n):\n    time.sleep(0.5)\n    return n + 0\n";
    let tests = "import lib\ndef test_it():\n    assert lib.price(3) and lib.wait(3)\n";
    let project = Project::with(&[("lib.py", source), ("test_lib.py", tests)]);
    project.run(&["--operators=arithmetic"]);
    project
}

#[test]
#[cfg(unix)]
fn an_interrupt_keeps_the_tests_found_so_far() {
    use std::io::{BufRead, BufReader};
    use std::process::{Command, Stdio};

    let project = with_an_endless_search();
    let mut command = project.command(&["generate", "--output=.", "--budget=1000", "--jobs=1", "--json=-"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
    assert!(progress.any(|it| it.starts_with("[2/2] Searching for ") && it.contains("lib.py:6")));
    must(Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]));
    let output = child.wait_with_output().unwrap();
    let generated: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &generated["stopped"]), (Some(130), &json!("interrupted")));
    assert!(project.read("test_lib_mutants.py").contains("lib.price(3) == 5"));
}

#[test]
fn a_time_limit_ends_a_search_whatever_its_budget_and_a_file_in_the_way_prevents_one() {
    let project = with_an_endless_search();
    let arguments = ["generate", "--output=.", "--budget=1000", "--max-time=2s"];
    project.mutascope(&arguments).expect(0, "--max-time cut the search short");
    project.write("test_lib_extended.py", "def test_mine():\n    pass\n");
    let refused = project.mutascope(&["generate", "--output=.", "--force"]).expect(2, "test_lib_extended.py");
    assert!(!refused.stderr.contains("Recording"), "{}", refused.stderr);
}

#[test]
#[ignore = "slow"]
fn native_survivors_are_killed_through_the_python_api() {
    let project = Project::copy_of("example").needing(PACKAGES);
    let run = project.run(&["--operators", "extreme"]);
    let generated: Value =
        serde_json::from_str(&must(&mut project.command(&["generate", "--output", "tests", "--json", "-"])))
            .unwrap();
    let native = run.mutants.iter().filter(|it| it.is_missed() && it.function.as_deref() == Some("around"));
    assert!(
        native.clone().count() > 0
            && native.clone().all(|it| generated["killed"].as_array().unwrap().contains(&json!(it.id))),
        "{generated}"
    );
    assert!(
        project
            .run(&["--operators", "extreme"])
            .mutants
            .iter()
            .all(|it| it.function.as_deref() != Some("around") || it.is_killed())
    );
}

const FOR_ESBMC: &str = "\
def classify(n):
    if n < 0:
        return 'very negative' if n < -1000 else 'negative'
    if n == 0:
        return 'zero'
    if n > 1000:
        return 'large'
    return 'small'

def order(a, b):
    if a > b:
        if a - b == 77:
            return 2
        return 1
    return 0

def first_negative(items):
    for item in items:
        if item < 0:
            return item
    return None

def look_up(table, key):
    if key in table:
        assert table[key] != 4242
        if table[key] > 10:
            return 'high'
        return 'low'
    return 'missing'

classify(__VERIFIER_nondet_int())
a = __VERIFIER_nondet_int()
order(a, __VERIFIER_nondet_int())
first_negative(nondet_list())
look_up(nondet_dict(2, key_type=nondet_int(), value_type=nondet_int()), nondet_int())
";

#[test]
#[ignore = "slow"]
fn a_file_for_esbmc_is_covered_as_it_is_and_its_failing_assert_is_a_bug() {
    let project = Project::with(&[("checked.py", FOR_ESBMC)]).needing(PACKAGES);
    let covered = written(&project, &["cover", "checked.py", "--output", "out/test_it.py", "--budget", "30"]);
    assert_eq!((&covered["not_reached"], &covered["bugs"][0]["line"]), (&json!([]), &json!(25)));
    assert_eq!(branches_missed_by_coverage(&project, "checked.py"), json!([]));
}

const UNGUESSABLE: &str = "\
def linear(n: int) -> int:
    if n * 13 - 5 == 1298695:
        return 1
    if (n - 7) // -3 == 4111 and n % -5 == -2:
        return 2
    return 0

def pair(items: list[int]) -> bool:
    if len(items) > 2 and items[0] + items[2] == 98765 and items[0] > 3 * items[2] > 10:
        return True
    return False

def letter(text: str, scale: float | None = None) -> str:
    if len(text) > 4 and ord(text[3]) == 3 * 29:
        if scale is not None and scale * 2.5 == 1001.25:
            raise ValueError(text)
        return text.upper()
    if len(text) < 0:
        return 'never'
    return text
";

#[test]
#[ignore = "slow"]
fn the_solver_reaches_what_guessing_would_not_and_the_seed_repeats_it() {
    let project = Project::with(&[("hard.py", UNGUESSABLE)]).needing(PACKAGES);
    let cover = ["cover", "hard.py", "--output", "out/test_it.py", "--budget", "60", "--force"];
    let covered = written(&project, &cover);
    assert_eq!(
        (covered["not_reached"].as_array().unwrap().len(), &covered["not_reached"][0]["line"]),
        (1, &json!(18))
    );
    assert_eq!(branches_missed_by_coverage(&project, "hard.py"), json!([[18, 19]]));
    let pair = [(); 2].map(|()| {
        written(
            &project,
            &["cover", "hard.py::pair", "--output", "out/test_it.py", "--budget", "60", "--force"],
        );
        project.read("out/test_it.py")
    });
    assert_eq!(pair[0], pair[1]);
    project
        .mutascope(&["cover", "hard.py::liner", "--output", "test_new.py"])
        .expect(2, "did you mean `linear`");
}

#[test]
fn a_proxy_that_raises_at_any_attribute_does_not_stop_the_search() {
    let source = "class Proxy:\n    def __call__(self):\n        pass\n    def __getattr__(self, name):\n        \
                  raise RuntimeError('outside a request')\nrequest = Proxy()\ndef untested(n):\n    return n + 2\n";
    assert_eq!(functions_closed(source, "assert lib.Proxy", "arithmetic"), ["untested"]);
}

#[test]
fn an_invented_call_may_write_in_a_folder_of_its_own() {
    let source =
        "def store(total):\n    with open('total.txt', 'w') as file:\n        file.write(str(total + 1))\n";
    let project = Project::with(&[
        ("lib.py", source),
        ("test_lib.py", "import lib\ndef test_it():\n    assert lib.store\n"),
    ]);
    let project = project.needing(PACKAGES);
    project.run(&["--operators=arithmetic"]);
    assert_eq!(written(&project, &["generate", "--output", "out"])["killed"].as_array().unwrap().len(), 1);
    assert!(project.read("out/test_lib_mutants.py").contains("monkeypatch.chdir(tmp_path)"));
    assert!(!project.root.join("total.txt").exists());
}
