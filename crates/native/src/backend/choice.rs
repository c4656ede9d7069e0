use std::path::Path;

use model::{Language, Result};

use super::build_system::{BuildSystem, build_system, text_of};
use super::{in_place, wheel};
use crate::stage::Stage;
use crate::{Artifacts, Request};

/// Back ends that compile nothing unless a hook or a script of the project's does.
const PURE_BACKENDS: &[&str] = &["flit_core", "uv_build", "hatchling", "poetry", "pdm"];
const BUILD_HOOKS: &[&str] = &[".hooks", "[tool.poetry.build]", "build.py", "run-setuptools"];

pub enum Backend {
    Wheel(BuildSystem),
    /// A shell command.
    InPlace(String),
}

impl Backend {
    pub fn of(request: &Request) -> Result<Self> {
        if let Some(command) = &request.command {
            return Ok(Self::InPlace(command.clone()));
        }
        let system = build_system(&request.root)?;
        let by_make = makes_a_library(&request.root) && !declares_extensions(&request.root, &system);
        Ok(if by_make { Self::InPlace("make".into()) } else { Self::Wheel(system) })
    }

    /// What must be installed before the back end can be asked anything.
    pub fn requirements(&self) -> &[String] {
        match self {
            Self::Wheel(system) => &system.requires,
            Self::InPlace(_) => &[],
        }
    }

    /// The inner error is all that the build printed.
    pub fn run(&self, stage: &Stage) -> Result<std::result::Result<Artifacts, String>> {
        match self {
            Self::Wheel(system) => wheel::build(stage, system),
            Self::InPlace(command) => in_place::build(stage, command),
        }
    }
}

/// Whether the project has native code, and a build that may compile it.
pub fn needs_build(root: &Path, files: &[String]) -> bool {
    let is_native = |file: &String| Language::of_file(file).is_some_and(Language::is_native);
    // A pyproject.toml that can't be read is left for the build to report.
    files.iter().any(is_native)
        && (makes_a_library(root)
            || build_system(root).map_or(true, |system| declares_extensions(root, &system)))
}

fn declares_extensions(root: &Path, system: &BuildSystem) -> bool {
    let settings = text_of(root, "pyproject.toml");
    let mentions = |text: &str, words: &[&str]| words.iter().any(|word| text.contains(word));
    if system.build_backend.starts_with("setuptools") {
        let script = text_of(root, "setup.py") + &text_of(root, "setup.cfg") + &settings;
        let extensions = ["ext_modules", "ext-modules", "xtension", "cffi_modules", "cmdclass", "libraries"];
        // A script can also get its arguments from elsewhere, or run a compiler itself.
        let indirect = ["skbuild", "setuptools-rust", "(**", " **", "subprocess", "os.system"];
        return mentions(&script, &extensions) || mentions(&script, &indirect);
    }
    !PURE_BACKENDS.iter().any(|pure| system.build_backend.starts_with(pure))
        || mentions(&settings, BUILD_HOOKS)
        || root.join("pdm_build.py").exists()
}

fn makes_a_library(root: &Path) -> bool {
    let rules = ["GNUmakefile", "makefile", "Makefile"].map(|name| text_of(root, name)).concat();
    rules.contains("-shared") || rules.contains("-dynamiclib")
}
