//! JUnit XML: a suite for each file, and a case for each mutant, which fails if the tests miss it.
//! A gate is a case of its own.

use model::{Error, Result, Run};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::gate;
use crate::words::{advice, printable, verdict_name};

/// XML has no way to write these, even escaped.
fn writable(text: &str) -> String {
    printable(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

pub fn junit(run: &Run) -> Result<String> {
    let mut report = Report::new("mutascope");
    if let Some((own, sentence)) = run.gate.as_ref().zip(gate::sentence(run)) {
        let mut status = if own.met {
            TestCaseStatus::success()
        } else {
            TestCaseStatus::non_success(NonSuccessKind::Failure)
        };
        status.set_message(writable(&sentence));
        let (mut suite, mut case) = (TestSuite::new("gate"), TestCase::new("gate", status));
        case.set_classname("mutascope").set_system_out(writable(&sentence));
        suite.add_test_case(case);
        report.add_test_suite(suite);
    }
    for mutants in run.mutants.chunk_by(|a, b| a.file == b.file) {
        let mut suite = TestSuite::new(writable(&mutants[0].file));
        for mutant in mutants {
            let mut status = match () {
                () if mutant.is_killed() => TestCaseStatus::success(),
                () if mutant.is_missed() && (run.gate.is_none() || mutant.fails_gates()) => {
                    TestCaseStatus::non_success(NonSuccessKind::Failure)
                }
                () => TestCaseStatus::skipped(),
            };
            status.set_type(verdict_name(mutant)).set_message(writable(&advice(mutant)));
            let mut case = TestCase::new(
                writable(&format!("line {}: {} [{}]", mutant.line, mutant.description, mutant.id)),
                status,
            );
            case.set_classname(writable(mutant.function.as_ref().unwrap_or(&mutant.file)));
            suite.add_test_case(case);
        }
        report.add_test_suite(suite);
    }
    report.to_string().map_err(|error| Error::Internal(error.to_string()))
}
