use std::env::{var, var_os};
use std::path::PathBuf;
use std::process::Command;

fn main() {
    // `include_dir!` does not tell Cargo what it has read.
    println!("cargo::rerun-if-changed=../../worker/mutascope_worker");
    println!("cargo::rerun-if-changed=../rewind/src");
    let library = PathBuf::from(var_os("OUT_DIR").expect("Cargo sets it")).join("rewind.so");
    let target = var("TARGET").expect("Cargo sets it");
    if !target.starts_with("x86_64-unknown-linux") {
        return std::fs::write(library, "").expect("the folder is Cargo's own");
    }
    // Stable Cargo can't hand one crate's shared library to another.
    let mut rustc = Command::new(var_os("RUSTC").expect("Cargo sets it"));
    rustc.args(["../rewind/src/lib.rs", "--edition=2024", "--crate-type=cdylib", "--cfg=standalone"]);
    rustc.args(["-O", "-Clto", "-Cpanic=abort", "-Cstrip=symbols", "-Ctarget-feature=-crt-static"]);
    rustc.args(["-Clink-arg=-nostdlib", "--target", &target, "-o"]).arg(library);
    rustc.args(var("RUSTC_LINKER").map(|it| format!("-Clinker={it}")));
    assert!(rustc.status().is_ok_and(|it| it.success()), "crates/rewind does not build");
}
