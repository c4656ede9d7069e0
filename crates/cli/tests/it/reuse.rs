use std::process::Stdio;
use std::time::Instant;

use model::Verdict;

use crate::harness::{PADDING, Project, shop, verdicts};

#[test]
fn an_unchanged_project_runs_no_test_even_with_a_report_saved_in_it() {
    let project = shop();
    let first = project.run(&[]);
    project.shell(
        "$MUTASCOPE report -f json -o run.json; $MUTASCOPE report -f html -o run.html; echo hi > README.md",
    );
    project.mutascope(&["run"]).expect(0, "Nothing has changed");
    assert_eq!(project.run(&[]).mutants, first.mutants);
}

#[test]
fn an_edit_to_one_function_keeps_the_verdicts_of_the_others() {
    let project = shop();
    let first = project.run(&[]);
    project.edit("prices.py", "age >= 18", "age >= 21");
    let own = first.mutants.iter().filter(|it| it.function.as_deref() == Some("is_adult")).count();
    let second = project.run(&[]);
    assert!(
        second.reused >= first.mutants.len() - own - 1 && second.reused <= first.mutants.len() - own,
        "{}",
        second.reused
    );
}

#[test]
fn code_that_only_a_mutant_runs_is_part_of_its_verdict() {
    let project = shop();
    project.edit("prices.py", "amount + 3", "amount + 4");
    assert_eq!(project.verdict(&project.run(&[]), "prices.py", 16, "if True:"), Verdict::Killed);
    project.edit("prices.py", "amount + 4", "amount + 3");
    assert_eq!(project.verdict(&project.run(&[]), "prices.py", 16, "if True:"), Verdict::Survived);
}

#[test]
fn a_method_that_never_runs_at_import_matters_only_to_tests_that_can_see_it() {
    let project = shop();
    let table = "class Table:\n    def __init__(self):\n        self.rows = []\n    def size(self):\n        return len(self.rows)\nEMPTY = Table()\n";
    project.write("table.py", table);
    project.write("test_table.py", "import table\ndef test_size():\n    assert table.EMPTY.size() == 0\n");
    let first = project.run(&[]);
    project.edit("table.py", "len(self.rows)", "len(list(self.rows))");
    let others = first.mutants.iter().filter(|it| it.file == "prices.py").count();
    assert!(project.run(&[]).reused >= others);
    project.edit("table.py", "self.rows = []", "self.rows = ()");
    assert_eq!(project.run(&[]).reused, 0);
}

#[test]
fn code_that_another_file_registers_is_part_of_the_verdicts_that_could_reach_it() {
    let core = "HOOKS = []\ndef price(amount):\n    if amount < 0:\n        return HOOKS[0](amount)\n    return amount * 2\n";
    for registration in ["from core import HOOKS as all_of_them\nall_of_them", "import core\ncore.HOOKS"] {
        let project = Project::with(&[
            ("core.py", core),
            (
                "plugin.py",
                &format!("def hook(amount):\n    return amount + 4\n{registration}.append(hook)\n"),
            ),
            ("test_core.py", "import core\ndef test_price():\n    assert core.price(3) == 6\n"),
            ("test_other.py", "import plugin\ndef test_loads():\n    assert plugin\n"),
            PADDING,
        ]);
        assert_eq!(project.verdict(&project.run(&[]), "core.py", 3, "if True:"), Verdict::Killed);
        project.edit("plugin.py", "amount + 4", "amount + 3");
        assert_eq!(project.verdict(&project.run(&[]), "core.py", 3, "if True:"), Verdict::Survived);
    }
}

#[test]
fn variables_and_modules_from_elsewhere_are_part_of_a_verdict() {
    let tests = "import os, elsewhere, calc\ndef test_it():\n    n = int(os.environ.get('SHOP_SIZE', 0)) + elsewhere.N\n    assert calc.double(n) == n + n\n";
    let project =
        Project::with(&[("calc.py", "def double(n):\n    return n * 2\n"), ("test_calc.py", tests)]);
    let verdict = |size: &str, elsewhere: &str| {
        std::fs::write(project.outside("elsewhere.py"), elsewhere).unwrap();
        let mut command = project.command(&["run", "--json", "-"]);
        let run = crate::harness::must(command.env("SHOP_SIZE", size).env("PYTHONPATH", project.outside("")));
        project.verdict(&serde_json::from_str(&run).unwrap(), "calc.py", 2, "return n * 3")
    };
    let verdicts = [verdict("0", "N = 0"), verdict("1", "N = 0"), verdict("1", "N = -1")];
    assert_eq!(verdicts, [Verdict::Survived, Verdict::Killed, Verdict::Survived]);
}

#[test]
fn after_random_edits_the_reused_verdicts_are_those_of_a_run_from_scratch() {
    let choices: [(&str, &[&str]); 8] = [
        ("prices.py", &["RATE = 2", "RATE = 4 // 2"]),
        ("prices.py", &["amount + 3", "amount + 4", "amount * 2"]),
        ("prices.py", &["age >= 18", "age >= 30", "age > 5"]),
        ("limit.json", &["10", "1", "2"]),
        ("test_prices.py", &["is_adult(30)", "is_adult(18)", "is_adult(31)"]),
        ("test_prices.py", &["price(3) == 6", "price(0) == 0", "price(-3) <= 1"]),
        ("test_prices.py", &["capped(4) >= 0", "capped(4) == 3", "capped(1) < 9"]),
        ("conftest.py", &["pass", "import prices; prices.fallback = lambda amount: 0"]),
    ];
    let (project, scratch) = (shop(), shop());
    let mut chance = fastrand::Rng::with_seed(3);
    let (mut current, mut reused) = ([0; 8], 0);
    [&project, &scratch].iter().for_each(|it| it.write("conftest.py", "pass"));
    project.run(&[]);
    for choice in (0..8).chain(Vec::from_iter((0..4).map(|_| chance.usize(..8)))) {
        let (file, texts) = choices[choice];
        let next = (current[choice] + chance.usize(1..texts.len())) % texts.len();
        [&project, &scratch].iter().for_each(|it| it.edit(file, texts[current[choice]], texts[next]));
        current[choice] = next;
        let run = project.run(&[]);
        assert_eq!(verdicts(&run), verdicts(&scratch.run(&["--no-cache"])), "after {}", texts[next]);
        reused += run.reused;
    }
    assert!(reused > 30, "{reused}");
}

#[test]
fn runs_that_are_killed_at_random_moments_resume_to_the_same_result() {
    let project = shop();
    let began = Instant::now();
    let whole = verdicts(&project.run(&[]));
    let (time, mut chance) = (began.elapsed(), fastrand::Rng::with_seed(5));
    for _ in 0..5 {
        for arguments in [&["run", "--no-cache"][..], &["run"], &["run"], &["run"]] {
            let mut child =
                project.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(time.mul_f64(0.8 * chance.f64()));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
        assert_eq!(verdicts(&project.run(&[])), whole);
    }
}

#[test]
fn two_runs_at_once_both_finish_with_the_same_result() {
    let project = shop();
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| project.run(&[]))).map(|it| it.join().unwrap())
    });
    assert_eq!(verdicts(&first), verdicts(&second));
}
