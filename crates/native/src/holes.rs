//! Code that a build uses where no switch can reach it.

use std::path::{Path, PathBuf};

use model::{Class, Context, Judgement, Language, Result, Verdict};

use crate::stage::Stage;
use crate::{Build, Placement, SWITCH_VARIABLE};

/// More than any build's guards take. The file is sparse.
const SWITCH_BYTES: u64 = 64 << 20;
const COMPILED_UNSEEN: &str = "the build uses it where mutascope can't see; have the build compile it with gcc or \
                               clang, called by name, and have any generator that rewrites it add `#line` directives";

/// The reason for leaving out a template whose old output the build takes as it is.
pub fn stale(output: &str) -> String {
    format!("the build does not make {output} from it again; remove that file, or set `build-command`")
}

fn switch_file(state: &Path) -> PathBuf {
    state.join("build.switch")
}

/// Has the guards of whatever the build itself runs leave their marks.
pub fn watch(stage: &mut Stage) -> Result<()> {
    let file = switch_file(&stage.request.state);
    system::tree::create(&file).and_then(|it| it.set_len(SWITCH_BYTES)).cannot("write in .mutascope")?;
    stage.set_variable(SWITCH_VARIABLE, file);
    Ok(())
}

/// A mutant that runs during the build, as in a generator, can change what that makes. True if any does.
pub fn rebuild_what_the_build_runs(state: &Path, build: &mut Build) -> Result<bool> {
    let mut marks = vec![0; build.switch_bytes];
    let file = std::fs::File::open(switch_file(state));
    file.and_then(|mut it| std::io::Read::read_exact(&mut it, &mut marks)).cannot("read in .mutascope")?;
    let has_run = |slot: u32| marks.get(slot as usize).is_some_and(|&it| it != 0);
    build.entries.retain(|_, slot| !has_run(*slot));
    for placement in build.placements.values_mut() {
        if matches!(placement, Placement::Switch(switch) if has_run(switch.hit)) {
            *placement = Placement::Rebuild;
        }
    }
    system::tree::remove(&switch_file(state)).cannot("write in .mutascope")?;
    Ok(marks.iter().any(|&it| it != 0))
}

/// Whether to try a build in which the unseen files don't compile. A header alone is never compiled.
pub fn may_hide_a_compile(build: &Build) -> bool {
    let is_a_unit = |it: &String| it.rsplit('.').next().is_some_and(|end| end.starts_with('c'));
    build.unseen.iter().any(|it| is_a_unit(it) || model::generated_from(it).is_some())
}

pub fn spoil(stage: &mut Stage, files: &[String]) -> Result<()> {
    files.iter().try_for_each(|file| {
        let bytes = std::fs::read(stage.request.root.join(file)).unwrap_or_default();
        stage.write(file, &[&bytes[..], b"\n\n#error mutascope asks whether this file is built\n"].concat())
    })
}

/// That build has failed, so some of them are built after all.
pub fn skip_unseen(build: &mut Build) {
    let is_unseen = |file: &String, language| {
        matches!(language, Language::C | Language::Cpp) && build.unseen.contains(file)
    };
    for mutant in build.inventory.mutants.iter_mut().filter(|it| is_unseen(&it.file, it.language)) {
        mutant.judgement = Some(Judgement::because(Verdict::Skipped, COMPILED_UNSEEN));
    }
    let functions = build.inventory.functions.iter_mut().filter(|it| is_unseen(&it.file, it.language));
    functions.filter(|it| it.class == Some(Class::NotBuilt)).for_each(|it| it.unclass(COMPILED_UNSEEN));
}
