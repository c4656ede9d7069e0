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
