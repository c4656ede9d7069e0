use model::{Class, Run, ValueStatus};

use crate::harness::Project;

fn statuses<'r>(run: &'r Run, function: &str) -> Vec<(&'r str, ValueStatus)> {
    let outputs = run.functions.iter().find(|it| it.name == function).unwrap().outputs.as_ref().unwrap();
    outputs.values.iter().map(|it| (&*it.value, it.status.unwrap())).collect()
}

#[test]
fn a_value_that_no_test_sees_survives_a_full_extreme_score_and_is_explained() {
    let source = "def grade(n):\n    if n < 0:\n        return 'a'\n    return 'b' if n < 10 else 'c'\n";
    let tests = "from marks import grade\ndef test_it():\n    assert (grade(-1), grade(1)) == ('a', 'b')\n";
    let project = Project::with(&[("marks.py", source), ("test_marks.py", tests)]);
    project.mutascope(&["run", "--operators", "extreme"]).expect(0, "100.0%");
    project.mutascope(&["run", "--operators", "output"]).expect(0, "No test makes it return `'c'`");
    let run = project.run(&["--operators", "output"]);
    assert_eq!(
        statuses(&run, "grade"),
        [("'a'", ValueStatus::Checked), ("'b'", ValueStatus::Checked), ("'c'", ValueStatus::Unresolved)]
    );
    project
        .mutascope(&["show", &run.functions[0].id])
        .expect(0, "always returned as another, a test would fail")
        .expect(0, "Not certified");
}

const KINDS: &str = "\
import sys, time
from typing import Literal, Optional
from lights import Light

LOG = []

def light(n) -> Optional[Light]:
    if n:
        return Light.RED if n > 0 else Light.GREEN

def side(n) -> Literal['l', 'r', 'x']:
    return 'l' if n else 'r'

def factorial(n):
    return 1 if n < 2 else again(n - 1) * n

def again(n):
    return factorial(n)

def store(type, repr):
    LOG.append(sys._getframe(1).f_code.co_name)
    return [type, {repr}]

def index(n):
    assert n > 0
    return n + 1

def now():
    return time.time()
";

const TESTS: &str = "\
from kinds import *

def test_light():
    assert light(1) != Light.GREEN
    assert light(0) is None

def test_side():
    assert side(1) == 'l'
    side(0)

def test_only_the_outermost_result_changes():
    assert factorial(4) in (24, 0)

def test_effects_stay():
    store(1, 'a')
    assert LOG.pop() == 'test_effects_stay'

def test_crash():
    index(index(1))

def test_now():
    assert now() > 0
";

#[test]
#[ignore = "slow"]
fn every_kind_of_output_mutant_is_an_edit_that_gives_its_verdict() {
    use ValueStatus::*;
    let lights = "import enum\nclass Light(enum.Enum):\n    RED = 1\n    GREEN = 2\n";
    let project = Project::with(&[("kinds.py", KINDS), ("lights.py", lights), ("test_kinds.py", TESTS)]);
    let run = project.run(&["--operators", "output"]);
    assert_eq!(
        statuses(&run, "light"),
        [("Light.GREEN", Unresolved), ("Light.RED", PartlyChecked), ("None", Checked)]
    );
    assert_eq!(statuses(&run, "side"), [("'l'", Checked), ("'r'", Unchecked), ("'x'", Impossible)]);
    assert_eq!(statuses(&run, "factorial"), [("24", Unchecked)]);
    assert_eq!(statuses(&run, "store"), [("[1, {'a'}]", Unchecked)]);
    assert_eq!(statuses(&run, "now"), []);
    let index = run.functions.iter().find(|it| it.name == "index").unwrap().outputs.as_ref().unwrap();
    assert_eq!((index.class, index.class_by_checks), (Some(Class::Tested), Some(Class::PseudoTested)));
    project.mutascope(&["audit", "--sample", "24"]).expect(0, " 0 wrong");
}

/// `sign` has three values: tests check the first, only tell the second from the first, and never see the third.
const NATIVE_TESTS: &str = "\
def test_it():
    assert sign(-1) == 0 and sign(0) != 0
    assert is_even(2)
    is_even(3)
";

#[track_caller]
fn check_native_guards(project: &Project, members: [&str; 3], [no, yes]: [&str; 2]) {
    use ValueStatus::*;
    let run = project.run(&["--operators", "output,boundary,equality"]);
    let sorted = |mut all: Vec<(&str, ValueStatus)>| {
        all.sort_by_key(|it| it.0.to_owned());
        format!("{all:?}")
    };
    let expected = members.into_iter().zip([Checked, PartlyChecked, Unresolved]).collect();
    assert_eq!(sorted(statuses(&run, "sign")), sorted(expected));
    assert_eq!(sorted(statuses(&run, "is_even")), sorted(vec![(no, Unchecked), (yes, Checked)]));
    project.mutascope(&["audit", "--sample", "6"]).expect(0, " 0 wrong");
}

fn loaded_with_ctypes(file: &str, source: &str, command: &str, library: &str) -> Project {
    let tests = format!(
        "import ctypes\nlibrary = ctypes.CDLL('{library}')\nsign, is_even = library.sign, library.is_even\n\
         is_even.restype = ctypes.c_bool\n{NATIVE_TESTS}"
    );
    let settings = format!("[tool.mutascope]\nbuild-command = '{command}'\n");
    Project::with(&[(file, source), ("test_signs.py", &tests), ("pyproject.toml", &settings)])
}

#[test]
#[ignore = "slow"]
fn c_and_cpp_functions_that_return_a_bool_or_an_enum_get_guards() {
    let functions = "Sign sign(int returned) { if (returned < 0) return MINUS; else return returned ? PLUS : ZERO; }\n\
                     bool is_even(int n) { return n % 2 == 0; }\n";
    let c =
        format!("#include <stdbool.h>\ntypedef enum {{ MINUS, ZERO, NIL = ZERO, PLUS }} Sign;\n{functions}");
    let project = loaded_with_ctypes("signs.c", &c, "cc -shared -fPIC signs.c -o signs.so", "./signs.so");
    check_native_guards(&project, ["MINUS", "ZERO", "PLUS"], ["false", "true"]);
    let cpp = format!("enum Sign : int {{ MINUS, ZERO, PLUS, }};\nextern \"C\" {{\n{functions}}}\n");
    let project =
        loaded_with_ctypes("signs.cpp", &cpp, "c++ -shared -fPIC signs.cpp -o signs.so", "./signs.so");
    check_native_guards(&project, ["Sign::MINUS", "Sign::ZERO", "Sign::PLUS"], ["false", "true"]);
}

#[test]
#[ignore = "slow"]
fn rust_functions_that_return_a_bool_or_an_enum_get_guards() {
    let source = "#[repr(C)]\npub enum Sign { Minus, Zero, Plus }\n#[no_mangle]\n\
                  pub extern \"C\" fn sign(n: i32) -> Sign {\n    if n < 0 { return Sign::Minus; }\n    \
                  if n == 0 { Sign::Zero } else { Sign::Plus } // the rest\n}\n#[no_mangle]\n\
                  pub extern \"C\" fn is_even(n: i32) -> bool { n % 2 == 0 }\n";
    let command = "cargo build --quiet && cp ${CARGO_TARGET_DIR:-target}/debug/libsigns.so .";
    let project = loaded_with_ctypes("src/lib.rs", source, command, "./libsigns.so");
    project
        .write("Cargo.toml", "[package]\nname = 'signs'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\n");
    check_native_guards(&project, ["Sign::Minus", "Sign::Zero", "Sign::Plus"], ["false", "true"]);
}

#[test]
#[ignore = "slow"]
fn cython_functions_that_return_a_bint_or_an_enum_get_guards() {
    let source = "cpdef enum Sign:\n    MINUS, ZERO, PLUS\n\ncpdef Sign sign(int n):\n    if n < 0: return MINUS\n    \
                  return PLUS if n else ZERO\n\ncpdef bint is_even(int n) noexcept nogil: return n % 2 == 0\n";
    let project = Project::with(&[
        ("signs.pyx", source),
        ("test_signs.py", &format!("from signs import *\n{NATIVE_TESTS}")),
        ("pyproject.toml", "[build-system]\nrequires = ['setuptools', 'cython']\n"),
        (
            "setup.py",
            "import setuptools, Cython.Build\nsetuptools.setup(name='signs', ext_modules=Cython.Build.cythonize('signs.pyx'))\n",
        ),
    ]);
    check_native_guards(&project, ["Sign.MINUS", "Sign.ZERO", "Sign.PLUS"], ["False", "True"]);
}
