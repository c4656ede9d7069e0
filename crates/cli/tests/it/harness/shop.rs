use std::collections::BTreeMap;

use model::{Run, Verdict};

use super::{PADDING, Project};

const PRICES: &str = "\
import json
import pathlib

RATE = 2


def limit():
    return json.loads(pathlib.Path(__file__).with_name('limit.json').read_text())


def fallback(amount):
    return amount + 3


def price(amount):
    if amount < 0:
        return fallback(amount)
    return amount * RATE


def is_adult(age):
    return age >= 18


def capped(amount):
    return min(amount, limit()) - 1
";

const TESTS: &str = "\
import prices


def test_price():
    assert prices.price(3) == 6


def test_adult():
    assert prices.is_adult(30)
    assert not prices.is_adult(5)


def test_capped():
    assert prices.capped(4) >= 0
";

/// A suite that is large enough for tests to be chosen, with kills, survivors, uncovered code and a data file.
pub fn shop() -> Project {
    Project::with(&[("prices.py", PRICES), ("limit.json", "10"), ("test_prices.py", TESTS), PADDING])
}

pub fn verdicts(run: &Run) -> BTreeMap<String, Option<Verdict>> {
    run.mutants
        .iter()
        .map(|it| (format!("{}:{} {} {}", it.file, it.line, it.description, it.id), it.verdict()))
        .collect()
}
