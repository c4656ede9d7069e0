use std::collections::BTreeSet;
use std::process::{Command, Stdio};
use std::time::Instant;

use model::{Run, Verdict};

use crate::harness::{Project, must, shop, verdicts};

#[test]
fn an_unchanged_project_runs_no_test_even_with_a_report_saved_in_it() {
    let project = shop();
    let first = project.run(&[]);
    project.shell("$MUTASCOPE report -f json -o run.json; $MUTASCOPE report -f html -o run.html");
    project.mutascope(&["run"]).expect(0, "Nothing has changed");
    assert_eq!(project.run(&[]).mutants, first.mutants);
    let part = project.run(&["--operators=arithmetic"]);
    assert_eq!(part.reused, part.mutants.len());
}

fn judged_again(run: &Run) -> BTreeSet<&str> {
    let stale = run.mutants.iter().filter(|it| it.insight.judged_again.is_some());
    stale.map(|it| it.function.as_deref().unwrap_or("the module")).collect()
}

#[test]
fn after_a_change_only_what_it_touches_is_judged_again_and_show_says_why() {
    let mut project = shop();
    let first = project.run(&[]);
    project.variables.push(("PIPELINE_NUMBER", "2".into()));
    project.write("notes.txt", "Nothing reads this.");
    project.edit("prices.py", "import json", "# Prices.\n\nimport json");
    let run = project.run(&[]);
    // One mutant reads the module's own text.
    assert!(run.reused + 1 >= first.mutants.len() && judged_again(&run).iter().all(|it| *it == "limit"));
    project.write("limit.json", "3");
    assert_eq!(judged_again(&project.run(&[])), ["capped", "limit"].into());
    project.edit("prices.py", "RATE = 2", "RATE = 2.0");
    let run = project.run(&[]);
    assert!(judged_again(&run).contains("price") && !judged_again(&run).contains("is_adult"));
    project.edit("test_prices.py", "is_adult(30)", "is_adult(18)");
    let run = project.run(&[]);
    let killed = project.mutants_making(&run, "prices.py", 24, "return age > 18")[0];
    assert!(killed.is_killed() && !judged_again(&run).contains("capped"));
    project
        .mutascope(&["show", &killed.id])
        .expect(0, "did not stand: `test_adult` in test_prices.py has changed");
    assert_eq!(verdicts(&run), verdicts(&project.run(&["--no-cache"])));
}

#[test]
fn a_survivor_faces_each_test_that_has_changed_since_its_verdict_though_other_runs_came_between() {
    let tests = "import calc\ndef test_old():\n    assert calc.adult(30)\ndef test_young():\n    assert not calc.adult(3)\n";
    let project =
        Project::with(&[("calc.py", "def adult(age):\n    return age >= 18\n"), ("test_calc.py", tests)]);
    let verdict = || project.run(&["--operators=boundary"]).mutants[0].verdict().unwrap();
    assert_eq!(verdict(), Verdict::Survived);
    project.edit("test_calc.py", "adult(3)", "adult(4)");
    assert_eq!(verdict(), Verdict::Survived);
    project.edit("test_calc.py", "adult(30)", "adult(18)");
    project.run(&["--operators=extreme"]);
    project.edit("test_calc.py", "adult(4)", "adult(5)");
    assert_eq!(verdict(), Verdict::Killed);
}

/// `age > 18` is killed until `old` becomes `new` in ages.py, whose text has the age that the last test tries.
fn follows_an_edit(ages: &str, age: &str, (old, new): (&str, &str)) {
    let tests = format!(
        "import importlib, ages, calc\ndef test_first():\n    {age}\ndef test_last():\n    age = {age}\n    assert calc.adult(age) == (age > 17)\n"
    );
    let project = Project::with(&[
        ("calc.py", "def adult(age):\n    return age >= 18\n"),
        ("ages.py", ages),
        ("test_calc.py", &tests),
    ]);
    let verdict = || project.run(&["calc.py", "--operators=boundary"]).mutants[0].verdict().unwrap();
    assert_eq!(verdict(), Verdict::Killed);
    project.edit("ages.py", old, new);
    assert_eq!(verdict(), Verdict::Survived, "{ages}");
}

#[test]
fn a_value_from_import_is_part_of_a_verdict_however_it_is_come_by() {
    for (ages, age) in [
        ("BASE = 18\nAGE = BASE\n", "ages.AGE"),
        ("AGE = 18\n", "getattr(ages, 'age'.upper())"),
        (
            "AGE = 18\n",
            "max(it for it in vars(importlib.import_module('ag' + 'es')).values() if type(it) is int)",
        ),
        (
            "class Rules:\n    least = 18\n",
            "max(it for it in vars(ages.Rules).values() if type(it) is int and it > 9)",
        ),
        ("def age(least=18):\n    return least\n", "ages.age()"),
        ("def make():\n    return 18\nAGE = make()\n", "ages.AGE"),
    ] {
        follows_an_edit(ages, age, ("18", "99"));
    }
}

#[test]
fn a_function_that_an_earlier_test_ran_to_fill_a_cache_is_part_of_a_verdict() {
    let make = "import functools\nKEPT = {}\ndef make():\n    return 18\n";
    for cache in [
        "@functools.cache\ndef age():\n    return make()\n",
        "def age():\n    if not KEPT:\n        KEPT['age'] = make()\n    return KEPT['age']\n",
    ] {
        follows_an_edit(&format!("{make}{cache}"), "ages.age()", ("18", "99"));
    }
}

#[test]
fn a_verdict_that_seems_to_stand_and_does_not_takes_all_others_with_it() {
    let tests = "import os, calc\ndef test_it():\n    age = int(os.environ._data[b'SHOP_AGE'])\n    assert calc.adult(age) == (age > 17)\n";
    let mut project =
        Project::with(&[("calc.py", "def adult(age):\n    return age >= 18\n"), ("test_calc.py", tests)]);
    project.variables.push(("SHOP_AGE", "18".into()));
    assert!(project.run(&["--operators=boundary"]).mutants[0].is_killed());
    project.variables.push(("SHOP_AGE", "99".into()));
    let run = project.run(&["--operators=boundary"]);
    assert!(
        run.reused == 0
            && run.mutants[0].is_missed()
            && run.notes[0].starts_with("No earlier verdict was reused")
    );
}

#[test]
fn a_variable_that_only_native_code_reads_is_part_of_a_verdict() {
    follows("'18' if __import__('time').timezone == 0 else '99'", |_, command, ages| {
        command.env("TZ", if ages == "18" { "UTC0" } else { "EST5" });
    });
}

#[test]
fn a_file_that_appears_where_a_module_looked_for_one_is_part_of_a_verdict() {
    follows("AGES", |project, _, ages| match ages {
        "18" => project.edit(
            "test_calc.py",
            "def test_it",
            "AGES = '99' if os.path.exists('old.txt') else '18'\ndef test_it",
        ),
        _ => project.write("old.txt", ""),
    });
}

#[test]
fn an_edit_to_a_native_function_leaves_the_verdicts_of_others_standing() {
    let project = Project::copy_of("example").needing(&["pytest", "setuptools"]);
    project.run(&["--operators=extreme"]);
    project.edit("src/parcels/_measure.c", "2 * (width + height)", "(width + height) * 2");
    let run = project.run(&["--operators=extreme"]);
    assert!(run.reused > 0 && judged_again(&run).contains("around"), "{:?}", judged_again(&run));
}

/// The verdict of `age > 18` must follow the ages that the tests get, whatever `change` does to say so.
fn follows(ages: &str, change: impl Fn(&Project, &mut Command, &str)) {
    let tests = format!(
        "import os, subprocess, calc\ndef test_it():\n    for age in map(int, ({ages}).split()):\n        assert calc.adult(age) == (age > 17)\n"
    );
    let project =
        Project::with(&[("calc.py", "def adult(age):\n    return age >= 18\n"), ("test_calc.py", &tests)]);
    std::fs::create_dir(project.outside("data")).unwrap();
    system::symlink(project.outside("data"), project.root.join("data")).unwrap();
    let verdicts = ["18", "99"].map(|ages| {
        let mut command = project.command(&["run", "--operators=boundary", "--json", "-"]);
        change(&project, &mut command, ages);
        serde_json::from_str::<Run>(&must(&mut command)).unwrap().mutants[0].verdict().unwrap()
    });
    assert_eq!(verdicts, [Verdict::Killed, Verdict::Survived]);
}

fn write_data(project: &Project, _: &mut Command, ages: &str) {
    std::fs::write(project.outside("data/ages"), ages).unwrap();
}

#[test]
fn a_variable_with_a_built_name_is_part_of_a_verdict() {
    follows("os.environ['shop_'.upper() + 'AGES']", |_, command, ages| _ = command.env("SHOP_AGES", ages));
}

#[test]
fn a_variable_that_a_child_reads_is_part_of_a_verdict() {
    let python = "['python', '-c', 'import os; print(os.environ[\"SHOP_AGES\"])']";
    for child in [python, "['sh', '-c', 'exec python -c \"print($SHOP_AGES)\"']"] {
        follows(&format!("subprocess.check_output({child})"), |_, it, ages| _ = it.env("SHOP_AGES", ages));
    }
}

#[test]
fn a_variable_that_a_python_child_does_not_read_touches_no_test() {
    let test = "import subprocess, sys\ndef test_it():\n    \
                subprocess.run([sys.executable, '-c', 'import calc; assert calc.adult(18)'], check=True)\n";
    let mut project =
        Project::with(&[("calc.py", "def adult(age):\n    return age >= 18\n"), ("test_calc.py", test)]);
    let first = project.run(&[]);
    project.variables.push(("PIPELINE_NUMBER", "2".into()));
    assert_eq!(project.run(&[]).reused, first.mutants.len());
}

#[test]
fn data_behind_a_link_is_part_of_a_verdict() {
    follows("open('data/ages').read()", write_data);
}

#[test]
fn data_that_another_program_reads_is_part_of_a_verdict() {
    follows("subprocess.check_output(['cat', 'data/ages'])", write_data);
}

#[test]
fn a_file_that_is_only_looked_for_is_part_of_a_verdict() {
    follows("'99' if os.path.exists('data/99') else '18'", |it, _, ages| {
        std::fs::write(it.outside("data").join(ages), "").unwrap()
    });
}

#[test]
fn new_settings_for_pytest_are_part_of_a_verdict() {
    follows("'18'", |project, _, ages| {
        project.write("test_other.py", "import calc\ndef test_old():\n    assert calc.adult(99)\n");
        if ages == "99" {
            project.write("pytest.ini", "[pytest]\naddopts = --ignore=test_calc.py\n");
        }
    });
}

#[test]
fn a_file_that_only_a_mutant_reads_is_part_of_its_verdict() {
    let project =
        Project::with(&[("test_calc.py", "import calc\ndef test_it():\n    assert calc.rate(0) == '1'\n")]);
    let file = project.outside("rate");
    project.write("calc.py", format!("def rate(n):\n    return open({file:?}).read() if n > 0 else '1'\n"));
    let verdicts = ["1", "2"].map(|rate| {
        std::fs::write(&file, rate).unwrap();
        project.run(&["--operators=boundary"]).mutants[0].verdict().unwrap()
    });
    assert_eq!(verdicts, [Verdict::Survived, Verdict::Killed]);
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
fn variables_and_modules_from_elsewhere_are_part_of_a_verdict() {
    let tests = "import os, elsewhere, calc\ndef test_it():\n    n = int(os.environ.get('SHOP_SIZE', 0)) + elsewhere.N\n    assert calc.double(n) == n + n\n";
    let project =
        Project::with(&[("calc.py", "def double(n):\n    return n * 2\n"), ("test_calc.py", tests)]);
    let verdict = |size: &str, elsewhere: &str| {
        std::fs::write(project.outside("elsewhere.py"), elsewhere).unwrap();
        let mut command = project.command(&["run", "--json", "-"]);
        let run = must(command.env("SHOP_SIZE", size).env("PYTHONPATH", project.outside("")));
        project.verdict(&serde_json::from_str(&run).unwrap(), "calc.py", 2, "return n * 3")
    };
    let verdicts = [verdict("0", "N = 0"), verdict("1", "N = 0"), verdict("1", "N = -1")];
    assert_eq!(verdicts, [Verdict::Survived, Verdict::Killed, Verdict::Survived]);
}

#[test]
#[ignore = "slow"]
fn runs_that_are_killed_at_random_moments_resume_to_the_same_result() {
    let project = shop();
    let began = Instant::now();
    let whole = verdicts(&project.run(&[]));
    let (time, mut chance) = (began.elapsed(), fastrand::Rng::with_seed(5));
    for _ in 0..2 {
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
