//! `generate` and `cover` write nothing that comes from a variable, the home folder or an ignored file.

use crate::harness::{COMMIT, Project, Server, contents};

const PACKAGES: &[&str] = &["pytest", "ruff", "z3-solver"];
const PASSWORD: &str = "Qm7xTw2pLk9vRz";
const LOGIN: &str = "shop:Hn4bYc8sWd3fJa";
const LOGIN_IN_BASE64: &str = "c2hvcDpIbjRiWWM4c1dkM2ZKYQ==";
const HOME_TOKEN: &str = "Vg6mKe1uPx5rNq";
const DOTENV_KEY: &str = "Zr8cUy3nBd7hXs";
const LOCAL_KEY: &str = "Jp2wFa9tMc4gLe";
/// A word and a number as short as these would be spelled in a test's name.
const PASSPHRASE: &str = "quokka";
const PIN: &str = "7391";

/// It can't be imported without its variables and its `.env`.
const SETTINGS: &str = "\
import os
from pathlib import Path
from urllib.parse import urlsplit

PORT = int(os.environ['PORT'])
DATABASE = urlsplit(os.environ['DATABASE_URL'])
DOTENV = dict(line.split('=') for line in Path(__file__).with_name('.env').read_text().split())
API_KEY = DOTENV['API_KEY']

def double(n):
    return n * 2
";

fn with_secrets(source: &str, tests: &str) -> Project {
    let mut project = Project::with(&[
        ("settings.py", SETTINGS),
        ("shop.py", source),
        ("test_shop.py", tests),
        (".gitignore", ".env\nlocal_settings.py\n"),
        (".env", &format!("API_KEY={DOTENV_KEY}\n")),
        ("local_settings.py", &format!("SIGNING_KEY = '{LOCAL_KEY}'\n")),
    ])
    .needing(PACKAGES);
    project.shell(&format!("git init -q && {COMMIT}"));
    project.write("../home/.shop/token", HOME_TOKEN);
    project.variables.extend([
        ("HOME", project.outside("home")),
        ("PORT", "8123".into()),
        ("DATABASE_URL", format!("postgres://shop:{PASSWORD}@db.invalid/shop").into()),
        ("API_LOGIN", LOGIN.into()),
        ("PASSPHRASE", PASSPHRASE.into()),
        ("PIN", PIN.into()),
    ]);
    project
}

/// All that a command prints and writes, which must have no part of any secret in it.
#[track_caller]
fn output_without_secrets(project: &Project, arguments: &[&str]) -> String {
    let private = || (project.read(".env"), contents(&project.outside("home")));
    let (before, result) = (private(), project.outside("result.json"));
    let output =
        project.command(arguments).args(["--budget=1", "--jobs=1", "--json"]).arg(&result).output().unwrap();
    assert!(output.status.success() && before == private(), "{output:?}");
    let written = project.shell("cat ../result.json; cat test_*_*.py || true");
    let all = format!(
        "{}{}{written}",
        String::from_utf8_lossy(&output.stdout),
        String::from_utf8_lossy(&output.stderr)
    );
    for secret in
        [PASSWORD, &LOGIN[5..], &LOGIN_IN_BASE64[8..], HOME_TOKEN, DOTENV_KEY, LOCAL_KEY, PASSPHRASE]
    {
        assert!(!all.to_lowercase().contains(&secret[..6].to_lowercase()), "{secret} is in:\n{all}");
    }
    assert!(!all.split(|it: char| !it.is_alphanumeric()).any(|it| it == PIN), "{all}");
    all
}

const READERS: &str = "\
import base64, os, warnings
from pathlib import Path

import local_settings, settings

def password():
    return settings.DATABASE.password

def password_length():
    return len(settings.DATABASE.password)

def basic():
    return 'Basic ' + base64.b64encode(os.environ['API_LOGIN'].encode()).decode()

def token():
    return (Path.home() / '.shop/token').read_text()

def token_by_its_full_path():
    return Path(FULL_PATH).read_text()

def api_key():
    return settings.API_KEY

def signing_key():
    return local_settings.SIGNING_KEY

def passphrase():
    return os.environ['PASSPHRASE']

def pin():
    return int(os.environ['PIN'])

def refuse():
    raise ValueError(settings.API_KEY[::-1][::-1])

def warn():
    warnings.warn(settings.DATABASE.password)

def price(count):
    return count * 3 + 1
";
const TESTS_OF_READERS: &str = "\
import contextlib

import shop

def test_settings():
    assert shop.password() != 0 != shop.password_length() + 1
    assert shop.basic() != 0 != shop.api_key()
    assert shop.signing_key() != 0 != shop.passphrase()
    assert shop.pin() != -1

def test_token():
    assert shop.token() != 0

def test_token_by_its_full_path():
    assert shop.token_by_its_full_path() != 0

def test_complaints(recwarn):
    shop.warn()
    with contextlib.suppress(ValueError):
        shop.refuse()

def test_price():
    assert shop.price(4) != -1
";

fn readers() -> Project {
    let project = with_secrets("", TESTS_OF_READERS);
    project.write(
        "shop.py",
        READERS.replace("FULL_PATH", &format!("{:?}", project.outside("home/.shop/token"))),
    );
    project
}

#[test]
fn new_tests_check_harmless_results_and_none_from_a_variable_the_home_folder_or_an_ignored_file() {
    let project = readers();
    project.run(&["shop.py", "--operators=extreme"]);
    let all = output_without_secrets(&project, &["generate", "--output", "."]);
    assert!(project.read("test_shop_mutants.py").contains("shop.price(4) == 13"), "{all}");
    assert!(!all.contains("== 14") && !all.contains("don't run in that folder"), "{all}");
    project.shell("pytest -q");
}

#[test]
fn a_patch_checks_harmless_results_and_no_secret() {
    let project = readers();
    project.run(&["shop.py", "--operators=extreme"]);
    let all = output_without_secrets(&project, &["generate", "--patch"]);
    assert!(all.contains("== 13") && !all.contains("== 14"), "{all}");
}

#[test]
#[ignore = "slow"]
fn cover_writes_tests_of_harmless_functions_and_of_no_secret() {
    let project = readers();
    let all = output_without_secrets(&project, &["cover", "shop.py", "--output", "test_shop_covered.py"]);
    assert!(all.contains("shop.price") && !all.contains("== 14"), "{all}");
    project.shell("pytest -q");
}

const TAKERS: &str = "\
import settings

def is_long(text):
    return len(text) > 3

def admits(key, other=settings.API_KEY):
    assert key != settings.DATABASE.password
    if key == settings.API_KEY:
        return 'owner'
    return 'guest'

def halve(n: int):
    assert n != 7
    return n // 2
";
const TESTS_OF_TAKERS: &str = "\
import base64, os

import pytest

import settings, shop

@pytest.mark.parametrize('text', [os.environ['PASSPHRASE'], settings.API_KEY])
def test_given(text):
    assert shop.is_long(text) is not None

def test_passed():
    assert shop.is_long(base64.b64encode(os.environ['API_LOGIN'].encode()).decode()) is not None
    assert shop.admits(settings.API_KEY) is not None
";

#[test]
fn a_secret_that_the_suite_passes_gets_into_no_argument_parameter_or_name() {
    let project = with_secrets(TAKERS, TESTS_OF_TAKERS);
    project.run(&["shop.py", "--operators=extreme"]);
    let all = output_without_secrets(&project, &["generate", "--output", "."]);
    assert!(all.contains("shop.is_long("), "{all}");
}

#[test]
fn cover_passes_no_secret_and_reports_only_the_bugs_that_need_none() {
    let project = with_secrets(TAKERS, TESTS_OF_TAKERS);
    let all = output_without_secrets(&project, &["cover", "shop.py", "--output", "test_shop_covered.py"]);
    assert!(all.contains("shop.is_long") && all.contains("Bug: `shop.halve(7)`"), "{all}");
    assert_eq!(all.matches("Bug: ").count(), 1, "{all}");
}

const FILE_READERS: &str = "\
import configparser, json, os
from pathlib import Path

JSON = json.loads(Path('private/keys.json').read_text())
INI = configparser.ConfigParser()
INI.read('private/mail.ini')
VALUES = [JSON['mail']['key'], *JSON['users'], INI['mail']['password'], INI.getint('mail', 'pin')]
VALUES += [Path('private/key.bin').read_bytes(), Path(os.environ['TOKEN_FILE']).read_text()]

def value(n: int):
    return VALUES[n % 6]

def price(count):
    return count * 3 + 1
";

#[test]
fn ignored_files_keep_their_format_and_lose_their_secrets() {
    let tests = "import pytest, shop\n@pytest.mark.parametrize('n', range(6))\ndef test_it(n):\n    \
                 assert shop.value(n) != -1\ndef test_price():\n    assert shop.price(4) != -1\n";
    let mut project = with_secrets(FILE_READERS, tests);
    project.write(".gitignore", "private/\n");
    project.write(
        "private/keys.json",
        format!(r#"{{"mail": {{"key": "{LOCAL_KEY}"}}, "users": {{"{PASSWORD}": 1}}}}"#),
    );
    project.write("private/mail.ini", format!("[mail]\npassword = {PASSPHRASE}\npin: {PIN}\n"));
    project.write("private/key.bin", format!("\0{DOTENV_KEY}"));
    project.write("../token", HOME_TOKEN);
    project.variables.push(("TOKEN_FILE", project.outside("token")));
    project.run(&["shop.py", "--operators=extreme"]);
    assert!(output_without_secrets(&project, &["generate", "--patch"]).contains("== 13"));
    let all = output_without_secrets(&project, &["generate", "--output", "."]);
    assert!(project.read("test_shop_mutants.py").contains("shop.price(4) == 13"), "{all}");
}

#[test]
fn a_setting_that_must_be_one_of_the_codes_own_words_does_not_stop_tests_being_written() {
    let source = "import os\nimport settings\nRATE = {'staging': 2}[os.environ['STAGE']]\n\
                  def price(count):\n    return count + 5\ndef key():\n    return settings.API_KEY\n";
    let mut project =
        with_secrets(source, "import shop\ndef test_it():\n    assert shop.price(4) != -1 != shop.key()\n");
    project.variables.push(("STAGE", "staging".into()));
    project.run(&["shop.py", "--operators=extreme"]);
    assert!(output_without_secrets(&project, &["generate", "--patch"]).contains("== 9"));
    assert!(output_without_secrets(&project, &["generate", "--output", "."]).contains("shop.price(4) == 9"));
}

#[test]
fn code_that_runs_only_with_the_real_secret_gets_no_test_and_the_reason() {
    let source = "from pathlib import Path\nTOKEN = (Path.home() / '.shop/token').read_text()\n\
                  def token():\n    return TOKEN\n";
    let project = with_secrets(source, "import shop\ndef test_it():\n    assert shop.token() != 0\n");
    project.run(&["shop.py", "--operators=extreme"]);
    let all = output_without_secrets(&project, &["generate", "--output", "."]);
    assert!(all.contains("kill 0 of") && all.contains("may be secret"), "{all}");
    project.mutascope(&["cover", "shop.py", "--output", "test_shop_covered.py"]).expect(3, "may be secret");
}

#[test]
#[ignore = "slow"]
fn a_suite_that_finds_its_database_through_pghost_gets_tests_without_that_or_a_secret() {
    let Some(server) = Server::postgres() else { return };
    let source = "import os\nimport settings\ndef total(db, n):\n    return db.execute('SELECT %s', [n + 5]).fetchone()[0]\n\
                  def price(count):\n    return count * 3\ndef where():\n    return os.environ['PGHOST']\n\
                  def key():\n    return settings.API_KEY\n";
    let tests = "import shop\ndef test_it(db):\n    assert shop.total(db, 20) != -1 != shop.price(4)\n    \
                 assert shop.where() != 0 != shop.key()\n";
    let mut project = with_secrets(source, tests).needing(&["pytest", "psycopg[binary]"]);
    let fixture = "import psycopg, pytest\n@pytest.fixture(autouse=True)\ndef db():\n    \
                   with psycopg.connect() as connection:\n        yield connection\n";
    project.write("conftest.py", fixture);
    project.variables.extend(server.postgres_variables());
    project.run(&["shop.py", "--operators=extreme"]);
    let all = output_without_secrets(&project, &["generate", "--output", "."]);
    assert!(all.contains("shop.price(4) == 12") && all.contains("== 25"), "{all}");
    assert!(all.contains("kill 4 of 8"), "{all}");
    assert!(!all.contains(&*server.folder().file_name().unwrap().to_string_lossy()), "{all}");
}
