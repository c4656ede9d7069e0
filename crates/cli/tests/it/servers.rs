//! Redis, MariaDB and servers whose protocol is not read: a mutant reaches only what the suite did, and the run
//! stops if that can't be kept from harm.

use std::io::{Read, Write};
use std::net::TcpListener;

use model::{Run, Verdict};

use crate::harness::{Project, Server};

const CHOICE: &str = "def choose(testing, ours, theirs):\n    return ours if testing else theirs\n";

fn with_tests(server: &Server, driver: &str, tests: &str) -> Project {
    let tests = tests.replace("PORT", &server.port.to_string());
    Project::with(&[("choice.py", CHOICE), ("test_it.py", &tests)]).needing(&["pytest", driver])
}

/// Of the mutant that chooses what is not the suite's.
#[track_caller]
fn assert_stopped(project: &Project, deed: &str) -> Run {
    let run = project.run(&["--operators=condition"]);
    let judgement = project.mutants_making(&run, "choice.py", 2, "return ours if False else theirs")[0]
        .judgement
        .clone()
        .unwrap();
    assert!(
        judgement.verdict == Verdict::Skipped && judgement.reason.as_ref().unwrap().contains(deed),
        "{judgement:?}"
    );
    assert_eq!(project.verdict(&run, "choice.py", 2, "return ours if True else theirs"), Verdict::Survived);
    run
}

#[test]
fn redis_keys_that_were_there_stay_and_those_of_the_tests_go() {
    let Some(server) = Server::redis() else { return };
    server.redis_cli(0, "set session precious");
    let tests = "\
import choice, redis
def test_it():
    with redis.Redis('127.0.0.1', PORT, db=choice.choose(True, 15, 0)) as client:
        client.flushdb()
        assert client.incr('hits') == 1
";
    let project = with_tests(&server, "redis", tests);
    assert_stopped(&project, "the database 0 on");
    assert_eq!([0, 15].map(|it| server.redis_cli(it, "dbsize")), ["1", "0"]);

    server.redis_cli(15, "set note precious");
    let line = format!("disposable = [\"127.0.0.1:{}/15\"]", server.port);
    project.mutascope(&["run"]).expect(3, "holds keys already").expect(3, &line);
    assert_eq!(server.redis_cli(15, "get note"), "precious");
    project.write("pyproject.toml", format!("[tool.mutascope]\n{line}\n"));
    assert_stopped(&project, "the database 0 on");

    project.edit("test_it.py", "flushdb", "flushall");
    project.mutascope(&["run"]).expect(3, "database 0 of Redis");
    assert_eq!(server.redis_cli(0, "get session"), "precious");
}

#[test]
fn on_mariadb_a_mutant_changes_only_a_database_that_the_suite_makes() {
    let Some(server) = Server::mariadb() else { return };
    server.mariadb_sql("create database shop; create table shop.carts as select 1 as n");
    let start = "import choice, pymysql\ndef test_it():\n    name = choice.choose(True, 'shop_test', 'shop')\n    \
                 connect = lambda **it: pymysql.connect(host='127.0.0.1', port=PORT, user='root', autocommit=True, **it).cursor()\n    \
                 db = connect()\n";
    let made =
        "    db.execute('create database shop_test'), db.execute('create table shop_test.carts (n int)')\n";
    for rest in [
        format!("{made}    connect(database=name).execute('delete from carts')\n"),
        format!("{made}    db.execute(f'use `{{name}}`'), db.execute('delete from carts')\n"),
        format!("{made}    db.execute(f'delete from {{name}}.carts')\n"),
        "    db.execute(f'drop database if exists {name}'), db.execute(f'create database {name}')\n".into(),
    ] {
        assert_stopped(&with_tests(&server, "pymysql", &format!("{start}{rest}")), "the database shop on");
    }
    assert_eq!(server.mariadb_sql("show databases like 'shop%'"), "shop");

    let project = with_tests(
        &server,
        "pymysql",
        &format!("{start}    connect(database='shop').execute('delete from carts')\n"),
    );
    project.mutascope(&["run"]).expect(3, &format!("disposable = [\"127.0.0.1:{}/shop\"]", server.port));
    assert_eq!(server.mariadb_sql("select count(*) from shop.carts"), "1");
}

#[test]
fn a_server_whose_protocol_is_not_read_stops_the_run_unless_it_is_disposable() {
    let [stub, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [ours, theirs] = [&stub, &other].map(|it| it.local_addr().unwrap().port());
    std::thread::spawn(move || {
        stub.incoming()
            .flatten()
            .for_each(|mut it| drop(it.read(&mut [0; 9]).and_then(|_| it.write_all(b"!"))))
    });
    let tests = format!(
        "import choice, socket\ndef test_it():\n    with socket.create_connection(('127.0.0.1', choice.choose(True, {ours}, {theirs}))) as it:\n        \
         it.sendall(b'DELETE')\n        assert it.recv(1) == b'!'\n"
    );
    let project = Project::with(&[("choice.py", CHOICE), ("test_it.py", &tests)]);
    for command in ["run", "doctor"] {
        project.mutascope(&[command]).expect(3, &format!("disposable = [\"127.0.0.1:{ours}\"]"));
    }
    project.write("pyproject.toml", "[tool.mutascope]\ndisposable = ['localhost']\n");
    project.mutascope(&["run"]).expect(2, "HOST:PORT");
    project.edit("pyproject.toml", "localhost", &format!("localhost:{ours}"));
    let run = assert_stopped(&project, &format!("connect to 127.0.0.1:{theirs}"));
    assert!(run.notes.concat().contains("one at a time"));
    other.set_nonblocking(true).unwrap();
    assert!(other.accept().is_err());
}

#[test]
fn a_mutant_may_use_a_server_that_it_starts_and_is_refused_where_none_listens() {
    let source = "\
import socket
def act(n):
    if n > 0:
        with socket.create_server(('127.0.0.1', 0)) as server:
            socket.create_connection(server.getsockname()).close()
    if n > 0:
        with socket.socket() as closed:
            closed.bind(('127.0.0.1', 0))
            socket.create_connection(closed.getsockname())
";
    let project = Project::with(&[
        ("risky.py", source),
        ("test_it.py", "import risky\ndef test_it():\n    risky.act(0)\n"),
    ]);
    let run = project.run(&["--operators=boundary"]);
    assert_eq!(
        Vec::from_iter(run.mutants.iter().flat_map(|it| it.verdict())),
        [Verdict::Survived, Verdict::Killed]
    );
}
