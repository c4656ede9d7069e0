use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use languages::Source;
use model::{Function, Mutant, Verdict};
use system::RealPath;

use crate::c::plan::{Guarding, Plan};
use crate::c::{compile, merge};
use crate::{Build, Placement, Request, SWITCH_VARIABLE, stored};

/// One source file, built into a program through the wrapper.
pub struct Bench {
    folder: tempfile::TempDir,
    source: Source,
    compiler: Vec<String>,
    pub build: Build,
}

impl Bench {
    /// `compiler` is the command, with its options.
    pub fn new(file: &str, bytes: &[u8], compiler: &str, operators: &str) -> Self {
        Self::in_units(file, bytes, &[compiler], operators)
    }

    /// The file is compiled by each command. The program is the last one's.
    pub fn in_units(file: &str, bytes: &[u8], compilers: &[&str], operators: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("a bench é").tempdir().unwrap();
        let root = folder.path().real().unwrap();
        fs::write(root.join(file), bytes).unwrap();
        fs::create_dir(root.join("objects")).unwrap();
        let operators: Vec<String> = operators.split(',').map(String::from).collect();
        let selection = languages::catalog::select(&operators, &[]).unwrap();
        let plan = Plan {
            top: root.clone(),
            root: root.clone(),
            began: std::time::SystemTime::now(),
            state: root.clone(),
            copy: system::Base::alone(&root),
            inherited: Default::default(),
            scratch: root.clone(),
            path: std::env::var_os("PATH").unwrap(),
            targets: [(root.join(file), file.to_owned())].into(),
            landmarks: Default::default(),
            guarding: Some(Guarding {
                selection: selection.clone(),
                reports: root.join("reports"),
                steps: root.join("steps"),
                compiled: root.join("compiled"),
                sanitizes: false,
                epoch: String::new(),
            }),
        };
        stored::save(&root.join("plan.json"), &plan).unwrap();
        let mut compiler = Vec::new();
        for command in compilers {
            compiler = shlex::split(command).unwrap();
            let mut arguments: Vec<OsString> = vec![root.join("plan.json").into()];
            arguments.extend(compiler.iter().map(OsString::from));
            arguments.extend([root.join(file).into(), "-o".into(), root.join("guarded").into()]);
            assert_eq!(compile(&arguments), 0);
        }

        let reports = Vec::from_iter(stored::load_all::<Vec<_>>(&root.join("reports")).into_iter().flatten());
        let (state, python) = (root.clone(), PathBuf::new());
        let request = Request {
            top: root.clone(),
            links: Vec::new(),
            borrowed: Vec::new(),
            root,
            state,
            python,
            files: vec![],
            targets: vec![],
            selection,
            command: None,
            sanitizes: false,
            jobs: 1,
        };
        let mut build = Build::default();
        merge::add_built(&request, &[file], &reports, &mut build);
        Self { folder, source: Source::decode(file, bytes.to_vec()).unwrap(), compiler, build }
    }

    pub fn function(&self, name: &str) -> &Function {
        let found = self.build.inventory.functions.iter().find(|function| function.name == name);
        found.unwrap_or_else(|| panic!("no {name} in {:?}", self.build.inventory.functions))
    }

    pub fn bodies(&self, name: &str) -> Vec<&str> {
        let mutants =
            self.build.inventory.mutants.iter().filter(|mutant| mutant.function.as_deref() == Some(name));
        mutants
            .filter_map(|mutant| mutant.description.strip_prefix("body → "))
            .map(|body| body.trim_matches('`'))
            .collect()
    }

    /// How the mutant that turns a line into `line` is judged.
    pub fn fate_of(&self, line: &str) -> &'static str {
        let makes_line = |mutant: &&Mutant| {
            let edited = Source::decode("edited.c", self.source.apply(&mutant.edits)).unwrap();
            mutant.operator != "body" && edited.line_text(mutant.line).trim() == line
        };
        match self.build.inventory.mutants.iter().find(makes_line) {
            None => "absent",
            Some(mutant) => match self.build.placements.get(&mutant.id) {
                Some(Placement::Switch(_)) => "switch",
                Some(Placement::Rebuild) => "rebuild",
                None => mutant.verdict().unwrap().name(),
            },
        }
    }

    /// Compares every switched or unviable mutant outside `main` with its edit, and gives their number.
    pub fn check_against_edits(&self) -> usize {
        let original = self.edited(&self.source.bytes).unwrap();
        assert_eq!(self.switched(None), original, "with every mutant off");
        let mut checked = 0;
        let is_checked =
            |mutant: &&Mutant| !mutant.edits.is_empty() && mutant.function.as_deref() != Some("main");
        for mutant in self.build.inventory.mutants.iter().filter(is_checked) {
            let expected = match self.build.placements.get(&mutant.id) {
                Some(Placement::Switch(switch)) => Some(self.switched(Some(switch.state))),
                None if mutant.verdict() == Some(Verdict::Unviable) => None,
                _ => continue,
            };
            let about = format!("{} in {}", mutant.description, self.source.line_text(mutant.line));
            assert_eq!(expected, self.edited(&self.source.apply(&mutant.edits)), "{about}");
            checked += 1;
        }
        checked
    }

    fn switched(&self, state: Option<u32>) -> String {
        let mut bytes = vec![0; 1 << 16];
        state.inspect(|&state| bytes[state as usize] = 1);
        let switch = self.folder.path().join("switch");
        fs::write(&switch, bytes).unwrap();
        printed(&self.folder.path().join("guarded"), &switch)
    }

    /// `None` if it does not compile.
    fn edited(&self, bytes: &[u8]) -> Option<String> {
        let [file, program] =
            [&format!("edited-{}", self.source.file), "edited"].map(|name| self.folder.path().join(name));
        fs::write(&file, bytes).unwrap();
        let mut command = Command::new(&self.compiler[0]);
        command.args(self.compiler[1..].iter().filter(|option| !option.starts_with("-pedantic")));
        let output = command.args(["-w", "-O0"]).arg(file).arg("-o").arg(&program).output().unwrap();
        output.status.success().then(|| printed(&program, Path::new("")))
    }
}

fn printed(program: &Path, switch: &Path) -> String {
    let output = Command::new(program).env(SWITCH_VARIABLE, switch).output().unwrap();
    format!("{} {}", output.status, String::from_utf8_lossy(&output.stdout))
}
