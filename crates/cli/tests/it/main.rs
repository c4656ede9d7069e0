mod c_builds;
mod c_cases;
mod harness;
mod python_cases;
mod rust_and_cython;
