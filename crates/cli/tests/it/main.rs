mod harness;
mod python_cases;
