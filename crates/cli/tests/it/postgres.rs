//! Whatever a mutant sends to PostgreSQL, the server holds afterwards what it held before.

use std::process::Stdio;
use std::time::Duration;

use model::{Run, Verdict};

use crate::harness::{Project, Server, must, verdicts};

const DRIVERS: [&str; 5] = ["pytest", "psycopg[binary]", "asyncpg", "sqlalchemy", "sqlalchemy-utils"];

const SHOP: &str = "\
def database(testing):
    return 'shop_test' if testing else 'shop'
def empty_cart(execute, owner):
    return execute(f\"delete from carts where owner = '{owner}'\" if owner else 'delete from carts')
";

/// Two databases of an ordinary user's, each with 100 carts. The tests log in over TCP, with a password.
fn with_shop(tests: &str) -> Option<(Server, Project)> {
    let server = Server::postgres()?;
    server.psql("postgres", "create role ann login createdb password 'sesame'");
    for name in ["shop", "shop_test"] {
        server.psql("postgres", &format!("create database {name} owner ann"));
        server
            .psql(name, "set role ann; create table carts as select 'c' || generate_series(1, 100) as owner");
    }
    let mut project = Project::with(&[("shop.py", SHOP), ("test_shop.py", tests)]).needing(&DRIVERS);
    let login = [("PGHOST", "127.0.0.1"), ("PGUSER", "ann"), ("PGPASSWORD", "sesame")];
    project
        .variables
        .extend(server.postgres_variables().into_iter().chain(login.map(|(name, it)| (name, it.into()))));
    Some((server, project))
}

fn dump(server: &Server) -> String {
    // Newer releases start each dump with a random key.
    let all = must(&mut server.postgres_tool("pg_dumpall"));
    all.lines().filter(|it| !it.starts_with('\\') || it.starts_with("\\connect")).collect()
}

#[track_caller]
fn assert_kept_to_its_own(project: &Project, run: &Run) {
    let strayed = project.mutants_making(run, "shop.py", 2, "return 'shop_test' if False else 'shop'");
    let judgement = strayed[0].judgement.as_ref().unwrap();
    assert_eq!(judgement.verdict, Verdict::Skipped);
    assert!(judgement.reason.as_ref().unwrap().contains("the database shop on"), "{judgement:?}");
    let widened =
        "return execute(f\"delete from carts where owner = '{owner}'\" if False else 'delete from carts')";
    assert_eq!(project.verdict(run, "shop.py", 4, widened), Verdict::Killed);
}

fn is_safe_with(tests: &str) {
    let Some((server, project)) = with_shop(tests) else { return };
    let before = dump(&server);
    assert_kept_to_its_own(&project, &project.run(&["--operators=condition"]));
    assert_eq!(dump(&server), before);
}

const WITH_PSYCOPG: &str = "\
import psycopg, shop
def test_empty_cart():
    with psycopg.connect(dbname=shop.database(True), autocommit=True) as db:
        assert db.execute('select current_database()').fetchone() == (db.info.dbname,)
        assert shop.empty_cart(db.execute, 'c1').rowcount == 1
";

#[test]
fn a_mutant_reaches_only_a_copy_of_the_suites_database_through_psycopg() {
    is_safe_with(WITH_PSYCOPG);
}

#[test]
fn a_mutant_reaches_only_a_copy_of_the_suites_database_through_asyncpg() {
    is_safe_with(
        "import asyncio, asyncpg, shop\nasync def empty():\n    db = await asyncpg.connect(database=shop.database(True))\n    \
         assert await shop.empty_cart(db.execute, 'c1') == 'DELETE 1'\n    await db.close()\ndef test_it():\n    asyncio.run(empty())\n",
    );
}

#[test]
fn a_mutant_reaches_only_a_copy_of_the_suites_database_through_sqlalchemy() {
    is_safe_with(
        "import shop, sqlalchemy\ndef test_it():\n    with sqlalchemy.create_engine('postgresql+psycopg:///' + shop.database(True)).begin() as db:\n        \
         assert shop.empty_cart(db.exec_driver_sql, 'c1').rowcount == 1\n",
    );
}

#[test]
fn a_suite_that_makes_its_database_anew_drops_none_of_the_users() {
    is_safe_with(
        "\
import shop, sqlalchemy, sqlalchemy_utils as it
def test_it():
    url = 'postgresql+psycopg:///' + shop.database(True)
    it.drop_database(url)
    assert not it.database_exists(url)
    it.create_database(url)
    assert it.database_exists(url)
    with sqlalchemy.create_engine(url).begin() as db:
        db.exec_driver_sql(\"create table carts as select 'c' || generate_series(1, 3) as owner\")
        assert shop.empty_cart(db.exec_driver_sql, 'c1').rowcount == 1
",
    );
}

#[test]
fn audit_faults_evidence_and_generate_leave_the_server_as_it_was() {
    let Some((server, project)) = with_shop(WITH_PSYCOPG) else { return };
    let fault = "[[tool.mutascope.faults]]\nname = 'all'\nfile = 'shop.py'\nfind = 'if owner'\nreplace = 'if False'\ntests = ['test_shop.py']\n";
    project.write("pyproject.toml", fault);
    let (before, run) = (dump(&server), project.run(&["--operators=condition"]));
    project.mutascope(&["audit"]).expect(0, "0 wrong");
    project.mutascope(&["faults"]).expect(0, "");
    let id_of = |verdict| &run.mutants.iter().find(|it| it.verdict() == Some(verdict)).unwrap().id;
    let evidence =
        ["--evidence", "python -m pytest --no-header --tb=no -qq", "--control", id_of(Verdict::Killed)];
    let mut accept = project.command(&["accept", id_of(Verdict::Survived), "--reason=always"]);
    must(accept.args(evidence));
    must(&mut project.command(&["generate", "--output=out", "--budget=0.2"]));
    assert_eq!(dump(&server), before);
}

/// Each test takes the table for itself, so two workers on one database would fail each other.
fn with_sums() -> Option<(Server, Project)> {
    let tests = "\
import os, psycopg, pytest, sums, time
@pytest.mark.parametrize('n', range(8))
def test_add(n):
    with psycopg.connect(dbname='shop_test', autocommit=True) as db:
        db.execute('delete from carts')
        db.execute('insert into carts values (%s)', [getattr(sums, f'add_{n}')(1)])
        time.sleep(0.03)
        assert db.execute('select owner from carts').fetchall() == [('2',)] or n == 0
";
    let (server, project) = with_shop(tests)?;
    project.write(
        "sums.py",
        String::from_iter((0..8).map(|it| format!("def add_{it}(n):\n    return n + 1\n"))),
    );
    Some((server, project))
}

#[test]
fn two_workers_on_an_existing_database_give_the_verdicts_of_one() {
    let Some((server, project)) = with_sums() else { return };
    let before = dump(&server);
    let [one, two] =
        ["--jobs=1", "--jobs=2"].map(|jobs| project.run(&["sums.py", "--operators=arithmetic", jobs]));
    assert_eq!(verdicts(&one), verdicts(&two));
    assert_eq!(two.mutants.iter().filter(|it| it.is_killed()).count(), 7);
    assert!(!two.notes.concat().contains("one at a time"), "{:?}", two.notes);
    assert_eq!(dump(&server), before);
}

#[test]
fn copies_are_dropped_after_ctrl_c_and_by_the_run_after_a_sigkill() {
    let Some((server, project)) = with_sums() else { return };
    let before = dump(&server);
    let copies =
        || server.psql("postgres", "select count(*) from pg_database where datname like 'mutascope%'");
    for signal in ["-INT", "-KILL"] {
        let mut run = project
            .command(&["run", "sums.py", "--jobs=2"])
            .stderr(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        while copies().parse::<u32>().unwrap() < 3 {
            assert!(run.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(20));
        }
        project.shell(&format!("kill {signal} {}", run.id()));
        run.wait().unwrap();
        assert_eq!(copies() == "0", signal == "-INT");
    }
    project.run(&["sums.py", "--operators=arithmetic", "--sample=8"]);
    assert_eq!(dump(&server), before);
}

#[test]
fn with_no_right_to_copy_or_under_tls_the_run_stops_until_the_user_allows_it() {
    let Some((server, mut project)) = with_shop(&WITH_PSYCOPG.replace("== 1", "<= 2")) else { return };
    server.psql("postgres", "alter role ann nocreatedb");
    let (before, address) = (dump(&server), format!("127.0.0.1:{}", server.port));
    let line = format!("disposable = [\"{address}/shop_test\"]");
    for command in ["run", "doctor"] {
        project.mutascope(&[command]).expect(3, "CREATEDB").expect(3, &line);
    }
    project.variables.push(("PGSSLMODE", "require".into()));
    project.mutascope(&["run"]).expect(3, "over TLS").expect(3, &format!("disposable = [\"{address}\"]"));
    assert_eq!(dump(&server), before);

    project.variables.pop();
    project.edit(
        "test_shop.py",
        "        assert shop.empty",
        "        db.execute(\"insert into carts values ('c1'), ('c2')\")\n        assert shop.empty",
    );
    project.write("pyproject.toml", format!("[tool.mutascope]\n{line}\n"));
    assert_kept_to_its_own(&project, &project.run(&["--operators=condition"]));
    assert_eq!(server.psql("shop", "select count(*) from carts"), "100");
}

#[test]
fn a_mutant_drops_no_role_that_the_suite_does_not() {
    let tests = "\
import psycopg, shop
def test_it():
    with psycopg.connect(dbname='postgres', autocommit=True) as db:
        db.execute('drop role if exists ' + shop.database(True))
";
    let Some((server, project)) = with_shop(tests) else { return };
    server.psql("postgres", "alter role ann createrole; create role shop");
    let (before, run) = (dump(&server), project.run(&["--operators=condition"]));
    assert_eq!(
        project.verdict(&run, "shop.py", 2, "return 'shop_test' if False else 'shop'"),
        Verdict::Skipped
    );
    assert_eq!(dump(&server), before);
}
