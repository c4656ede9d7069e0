//! The steps of a build, guarded or plain.

use std::fs::{self, File};

use model::{Context, Error, Result};
use system::RealPath;

use crate::backend::Backend;
use crate::environment::Environment;
use crate::stage::{Kind, Replaced, Stage};
use crate::switch::Slots;
use crate::toolchain::{self, Toolchain};
use crate::{Artifacts, Build, Placement, Request, failure, fingerprint, holes, listing, relink, stored};

/// Builds the project once, with every mutant of the targets behind a switch.
pub fn build(request: &Request) -> Result<Build> {
    let (request, _lock) = claim(request)?;
    let environment = Environment::open(&request)?;
    let record = request.state.join("guarded/build.json");
    let fingerprint = fingerprint::of(&request, &environment);
    if let Some((_, build)) = stored::load::<(String, Build)>(&record).filter(|kept| kept.0 == fingerprint) {
        return Ok(build);
    }
    system::tree::remove(&record).cannot("forget the last build")?;
    relink::forget_copy(&request)?;
    Slots::open(&request.state)?.tidy()?;
    let mut toolchains = toolchain::all();
    let (stage, artifacts) = loop {
        match attempt(&request, Kind::Guarded, &environment, &mut toolchains, &holes::watch)? {
            (stage, Ok(artifacts)) => break (stage, artifacts),
            (_, Err(output)) => {
                let dropped = toolchains.iter_mut().map(|toolchain| toolchain.drop_guards(&output));
                if dropped.filter(|&dropped| dropped).count() == 0 {
                    return Err(Error::CannotJudge(format!(
                        "the project's build failed:\n{}\nAll of its output is in {}. Fix the build, or set \
                         `build-command` in [tool.mutascope] to a command that builds in place.",
                        failure::excerpt(&output, &request),
                        request.state.join("guarded.log").display()
                    )));
                }
            }
        }
    };
    let mut build = Build { artifacts, ..Build::default() };
    for toolchain in &mut toolchains {
        toolchain.finish(&stage, &mut build)?;
    }
    listing::tag_unreferenced(&request.root, &request.files, &mut build.inventory);
    build.switch_bytes = Slots::open(&request.state)?.bytes();
    let runs_its_own_code = holes::rebuild_what_the_build_runs(&request.state, &mut build)?;
    if !runs_its_own_code && build.placements.values().any(|it| *it == Placement::Rebuild) {
        relink::keep(&request)?;
    }
    if holes::may_hide_a_compile(&build) {
        let spoil = |stage: &mut Stage| holes::spoil(stage, &build.unseen);
        if attempt(&request, Kind::Guarded, &environment, &mut toolchains, &spoil)?.1.is_err() {
            holes::skip_unseen(&mut build);
        }
    }
    stored::save(&record, &(fingerprint, &build))?;
    Ok(build)
}

/// The start of the last step that a guarded build has printed. ninja and CMake count theirs in brackets.
pub fn latest_output(request: &Request) -> String {
    let log = fs::read(request.state.join("guarded.log")).unwrap_or_default();
    let text = String::from_utf8_lossy(&log);
    let lines = || text.rsplit(['\n', '\r']).filter(|it| !it.is_empty());
    lines()
        .find(|it| it.starts_with('['))
        .or(lines().next())
        .unwrap_or_default()
        .trim()
        .chars()
        .take(70)
        .collect()
}

/// Builds with no guards. The inner error is the compiler's words.
pub fn plain_build(
    request: &Request,
    replaced: &[Replaced],
) -> Result<std::result::Result<Artifacts, String>> {
    let (request, _lock) = claim(request)?;
    let environment = Environment::open(&request)?;
    let (_, outcome) =
        attempt(&request, Kind::Plain(replaced), &environment, &mut toolchain::all(), &|_| Ok(()))?;
    Ok(outcome.map_err(|output| failure::excerpt(&output, &request)))
}

/// Builds share one copy, so they take turns. Compilers report real paths, so the state's is made real.
pub(crate) fn claim(request: &Request) -> Result<(Request, File)> {
    let state = fs::create_dir_all(&request.state).and_then(|()| request.state.real());
    let state = state.cannot(format!("create {}", request.state.display()))?;
    let lock = stored::lock(&state.join("build.lock"))?;
    Ok((Request { state, ..request.clone() }, lock))
}

fn attempt<'a>(
    request: &'a Request,
    kind: Kind<'a>,
    environment: &'a Environment,
    toolchains: &mut [Box<dyn Toolchain>],
    alter: &dyn Fn(&mut Stage) -> Result<()>,
) -> Result<(Stage<'a>, std::result::Result<Artifacts, String>)> {
    let backend = Backend::of(request)?;
    environment.require(backend.requirements())?;
    loop {
        let mut stage = Stage::new(request, kind, environment)?;
        for toolchain in toolchains.iter_mut() {
            toolchain.prepare(&mut stage)?;
        }
        alter(&mut stage)?;
        let failure = toolchains.iter_mut().find_map(|toolchain| toolchain.generate(&stage).transpose());
        let outcome = match failure {
            Some(output) => Err(output?),
            None => backend.run(&stage)?,
        };
        let mut again = false;
        for toolchain in toolchains.iter_mut() {
            again |= toolchain.review(&stage, outcome.as_ref().err().map(String::as_str))?;
        }
        if !again {
            return Ok((stage, outcome));
        }
    }
}
