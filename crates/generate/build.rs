fn main() {
    // `include_dir!` does not tell Cargo what it has read.
    for package in ["amplify", "search"] {
        println!("cargo::rerun-if-changed=../../worker/mutascope_{package}");
    }
}
