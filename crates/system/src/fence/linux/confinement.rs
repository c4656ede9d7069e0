use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use landlock::{
    ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetError, Scope, path_beneath_rules,
};

use crate::fence::rights::{HARMLESS_DEVICES, Right, Rights};

/// The first version's rights are not enough: it refuses every move from one folder to another.
pub fn confines() -> bool {
    let ruleset = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    ruleset.handle_access(AccessFs::Refer).and_then(Ruleset::create).is_ok()
}

/// Landlock's rules. They allow all that the guard does, so that no call is refused unseen.
pub struct Confinement(Option<RulesetCreated>);

impl Confinement {
    pub fn new(own: &[PathBuf], rights: &Rights) -> io::Result<Self> {
        let (anything, contents) = (AccessFs::from_write(ABI::V3), AccessFs::WriteFile | AccessFs::Truncate);
        let mut folders: Vec<&Path> = own.iter().map(PathBuf::as_path).collect();
        let mut files: Vec<&Path> = HARMLESS_DEVICES.iter().chain(&["/proc"]).map(Path::new).collect();
        for right in &rights.0 {
            match right {
                Right::AddTo(path) => folders.push(path.as_ref()),
                Right::Append(path) | Right::Write(path) => files.push(path.as_ref()),
                // What is owned lies in a folder that may be added to. Landlock has no say in the rest.
                Right::Own(_) | Right::Describe(_) | Right::Connect(_) | Right::Unconfined => {}
            }
        }
        let make = || -> Result<RulesetCreated, RulesetError> {
            let ruleset = Ruleset::default().handle_access(anything)?.scope(Scope::Signal)?.create()?;
            ruleset
                .add_rules(path_beneath_rules(folders, anything))?
                .add_rules(path_beneath_rules(files, contents))
        };
        (confines() && !rights.hold(&Right::Unconfined))
            .then(make)
            .transpose()
            .map(Self)
            .map_err(io::Error::other)
    }

    /// On this thread, and all that it starts.
    pub fn impose(self, command: Command) -> io::Result<Command> {
        self.0.map(RulesetCreated::restrict_self).transpose().map(|_| command).map_err(io::Error::other)
    }
}
