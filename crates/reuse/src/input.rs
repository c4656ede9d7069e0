use std::fmt;

use serde::{Deserialize, Serialize};

/// Something that a run of tests can depend on. Files are named from the project's root.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Input {
    /// A file, and the name of a function or a statement in it.
    Part(String, String),
    /// All of a file that runs as it loads.
    Module(String),
    /// Those of a file's statements whose effects may be seen anywhere.
    Effects(String),
    /// A module that a library has imported by its name, and may read anything of.
    ImportedByName(String),
    /// A native function, by its id.
    Native(String),
    /// All that goes into the build but the bodies of native functions.
    Build,
    File(String),
    /// Only whether there is something at this path.
    Presence(String),
    Folder(String),
    Variable(String),
    VariableNames,
    /// A program that is not Python gets them all, and may read any.
    AllVariables,
    /// For what can't be seen: every file of the project.
    Project,
    /// Nothing can show that it is unchanged.
    Server,
    /// The interpreter, mutascope, and how the suite is run.
    Settings,
}

/// As the reason why a verdict did not stand.
impl fmt::Display for Input {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Part(file, name) => write!(out, "`{name}` in {file} has changed, or a value that it uses"),
            Self::Module(file) | Self::Effects(file) => write!(out, "what {file} does at import has changed"),
            Self::ImportedByName(module) => write!(out, "the module `{module}` has changed"),
            Self::Native(_) => write!(out, "a native function that its tests run has changed"),
            Self::Build => write!(out, "something that the build reads has changed"),
            Self::File(file) | Self::Presence(file) => write!(out, "{file} has changed"),
            Self::Folder(folder) => write!(out, "the folder `{folder}` has other files in it"),
            Self::Variable(name) => write!(out, "the variable {name} has changed"),
            Self::VariableNames => write!(out, "its tests list the variables, and those have changed"),
            Self::AllVariables => write!(out, "its tests start a program, and some variable has changed"),
            Self::Project => write!(out, "what its tests use can't all be seen, and some file has changed"),
            Self::Server => write!(out, "its tests use a server, or change something outside the project"),
            Self::Settings => write!(out, "the settings, the interpreter or mutascope have changed"),
        }
    }
}
