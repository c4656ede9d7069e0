//! However the project is installed, its tests and their children get the mutant.

use model::Verdict;

use crate::harness::Project;

fn gets_the_mutant(editable: bool) {
    let setup = "from setuptools import setup\nsetup(name='fees', packages=['fees'], package_dir={'fees': 'code'},\n\
                 entry_points={'console_scripts': ['fee = fees:main']})\n";
    let tests = "import subprocess\ndef test_script(tmp_path):\n    assert subprocess.check_output(['fee'], cwd=tmp_path) == b'3\\n'\n";
    let project = Project::with(&[
        ("setup.py", setup),
        ("code/__init__.py", "def main():\n    print(2 + 1)\n"),
        ("tests/test_fee.py", tests),
    ]);
    let project = project.installed(&["pytest", "setuptools"], editable);
    assert_eq!(
        project.verdict(&project.run(&["--operators=arithmetic"]), "code/__init__.py", 2, "print(2 - 1)"),
        Verdict::Killed
    );
}

#[test]
fn a_console_script_of_a_renamed_package_installed_editable() {
    gets_the_mutant(true);
}

#[test]
fn a_console_script_of_a_renamed_package_installed_from_a_wheel() {
    gets_the_mutant(false);
}

#[test]
fn a_module_that_pytest_itself_imports_gets_the_mutant() {
    let source = "LIMIT = 2 + 1\nclass IniConfig: ...\nclass SectionWrapper: ...\nclass ParseError(Exception): ...\ndef fee(n):\n    return n + 1\n";
    let tests = "import iniconfig\ndef test_fee():\n    assert iniconfig.fee(2) == iniconfig.LIMIT\n";
    let project = Project::with(&[("iniconfig.py", source), ("test_fee.py", tests)]);
    let run = project.run(&["--operators=arithmetic"]);
    assert_eq!(Vec::from_iter(run.mutants.iter().filter_map(model::Mutant::verdict)), [Verdict::Killed; 2]);
}
