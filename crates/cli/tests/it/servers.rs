//! Suites with state outside their copy: when workers may use it at once, and what one mutant leaves for the next.

use model::Run;

use crate::harness::{Postgres, Project};

const CONFTEST: &str = "\
import os, psycopg, pytest
@pytest.fixture(scope='session')
def database():
    name = NAME
    with psycopg.connect(dbname='postgres', autocommit=True) as admin:
        admin.execute(f'drop database if exists {name} with (force)')
        admin.execute(f'create database {name}')
        with psycopg.connect(dbname=name, autocommit=True) as own:
            own.execute('create table sums (n int)')
            yield own
        admin.execute(f'drop database if exists {name} with (force)')
";
const TESTS: &str = "\
import os, pytest, sums
@pytest.mark.parametrize('n', range(24))
def test_add(database, n):
    os.environ['PYTEST_XDIST_WORKER'] in ('gw0', 'gw1') or pytest.exit('a worker too many')
    row = database.execute('insert into sums values (%s) returning n', [getattr(sums, f'add_{n}')(1)]).fetchone()
    assert row == (2,) or n == 0
";

/// With more jobs than the command has workers. None with no PostgreSQL.
fn run_with(conftest: &str) -> Option<Run> {
    let server = Postgres::start()?;
    let source = String::from_iter((0..24).map(|it| format!("def add_{it}(n):\n    n += 1\n    return n\n")));
    let files = [("sums.py", &*source), ("conftest.py", conftest), ("test_sums.py", TESTS)];
    let mut project = Project::with(&files).needing(&["pytest", "pytest-xdist", "psycopg[binary]"]);
    project.variables.extend([("PGHOST", server.host().into()), ("PGUSER", "postgres".into())]);
    let run = project.run(&["--operators=augmented", "--jobs=3", "--", "-n2"]);
    let unkilled = run.mutants.iter().filter(|it| !it.is_killed()).map(|it| it.function.as_deref());
    assert_eq!(Vec::from_iter(unkilled), [Some("add_0")]);
    Some(run)
}

#[test]
fn workers_with_a_database_each_run_side_by_side() {
    let conftest = CONFTEST.replace("NAME", "'sums_' + os.environ['PYTEST_XDIST_WORKER']");
    run_with(&conftest)
        .inspect(|run| assert!(!run.notes.concat().contains("one at a time"), "{:?}", run.notes));
}

#[test]
fn workers_with_one_database_take_turns() {
    run_with(&CONFTEST.replace("NAME", "'sums'"))
        .inspect(|run| assert!(run.notes.concat().contains("disturbed each other"), "{:?}", run.notes));
}

#[test]
#[ignore = "slow"]
fn workers_that_pass_side_by_side_under_one_name_take_turns_too() {
    let conftest = "\
import psycopg, pytest
@pytest.fixture(scope='session')
def database():
    with psycopg.connect(dbname='postgres', autocommit=True) as own:
        own.execute('create table if not exists sums (n int)')
        yield own
";
    run_with(conftest)
        .inspect(|run| assert!(run.notes.concat().contains("No trial showed"), "{:?}", run.notes));
}

#[test]
fn a_table_that_a_failed_set_up_leaves_does_not_save_the_next_mutant() {
    let project = Project::with(&[("models.py", "ROWS = 1\nWIDTH = 3\n")]);
    let table = project.outside("table");
    project.write("test_models.py", format!(
        "import models, pathlib, pytest\n@pytest.fixture\ndef table():\n    table = pathlib.Path({table:?})\n    \
         table.exists() or table.write_text(str(models.WIDTH))\n    assert models.ROWS == 1\n    yield table\n    \
         table.unlink()\ndef test_width(table):\n    assert table.read_text() == '3'\n"
    ));
    let run = project.run(&["--operators=number"]);
    assert_eq!(Vec::from_iter(run.mutants.iter().map(|it| it.is_killed())), [true, true]);
    assert!(!table.exists());
}
