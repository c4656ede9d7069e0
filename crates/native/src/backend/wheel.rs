//! A build through the hooks of PEP 517.

use std::fs::File;

use model::{Context, Result};
use serde_json::json;

use super::build_system::BuildSystem;
use super::in_place::Snapshot;
use crate::Artifacts;
use crate::stage::Stage;

pub const BUILD_FOLDER: &str = ".mutascope-build";

pub fn build(stage: &Stage, system: &BuildSystem) -> Result<std::result::Result<Artifacts, String>> {
    // Left alone, these two build in a folder with a random name, and nothing compiled could be reused.
    let build_folder = stage.copy.join(BUILD_FOLDER);
    let settings = match system.build_backend.as_str() {
        "mesonpy" => {
            json!({"build-dir": build_folder, "compile-args": [format!("-j{}", stage.request.jobs.max(1))]})
        }
        "scikit_build_core.build" => json!({"build-dir": build_folder}),
        _ => json!({}),
    };
    let call = json!([system.build_backend, system.backend_path, settings]).to_string();

    // A plain build differs from the guarded one before it by one mutant, which changes no requirement.
    let key = format!("requires {call}");
    let dynamic: Vec<String> = match stage.environment.recall(&key).filter(|_| !stage.is_guarded()) {
        Some(dynamic) => dynamic,
        None => {
            let mut ask = stage.environment.driver("requires");
            ask.arg(&call);
            let finished = stage.run(ask)?;
            let Some(dynamic) = stage.environment.answer() else { return Ok(Err(finished.output)) };
            dynamic
        }
    };
    stage.environment.require(&dynamic)?;
    stage.environment.remember(&key, &dynamic)?;

    let before = Snapshot::of(stage);
    let packed = stage.empty_folder("packed")?;
    let mut pack = stage.environment.driver("wheel");
    pack.arg(&call).arg(&packed);
    let finished = stage.run(pack)?;
    let Some(name) = stage.environment.answer::<String>() else { return Ok(Err(finished.output)) };

    let unpacked = stage.empty_folder("wheel")?;
    let file = File::open(packed.join(&name)).cannot(format!("open the wheel {name}"))?;
    zip::ZipArchive::new(file)
        .and_then(|mut wheel| wheel.extract(&unpacked))
        .cannot(format!("unpack {name}"))?;
    install_data(&unpacked).cannot(format!("unpack {name}"))?;
    // A script can also compile a library beside the source, for ctypes, and leave it out of the wheel.
    let is_beside_source = |file: &str| {
        let folder = &file[..file.rfind('/').map_or(0, |slash| slash + 1)];
        system::is_library(file)
            && stage.request.root.join(folder).is_dir()
            && !file.starts_with("build/")
            && !file.starts_with("target/")
    };
    Ok(Ok(Artifacts { wheel: Some(unpacked), in_place: before.keep_changes(stage, is_beside_source)? }))
}

/// An installer moves the `purelib` and `platlib` parts of a wheel's `.data` folder into site-packages.
fn install_data(wheel: &std::path::Path) -> std::io::Result<()> {
    for entry in std::fs::read_dir(wheel)?.collect::<std::io::Result<Vec<_>>>()? {
        if entry.path().extension().is_none_or(|extension| extension != "data") {
            continue;
        }
        for library in ["purelib", "platlib"].map(|scheme| entry.path().join(scheme)) {
            for file in walkdir::WalkDir::new(&library).into_iter().flatten() {
                if let (true, Ok(inside)) = (file.file_type().is_file(), file.path().strip_prefix(&library)) {
                    system::tree::copy_entry(file.path(), &wheel.join(inside))?;
                }
            }
            system::tree::remove(&library)?;
        }
    }
    Ok(())
}
