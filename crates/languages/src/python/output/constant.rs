//! The body runs, and then a constant of the type that it returns most often takes the result's place.

use super::value::{Observed, Value};
use crate::python::RETURN_KINDS;
use crate::python::return_type::Kinds;

pub const NAME: &str = "output-constant";

/// The second of each pair is for a function that was only seen to return the first.
const CONSTANTS: [(&str, [&str; 2]); 11] = [
    ("bool", ["False", "True"]),
    ("int", ["0", "1"]),
    ("float", ["0.0", "1.0"]),
    ("complex", ["0j", "1j"]),
    ("str", ["''", "'A'"]),
    ("bytes", ["b''", "b'A'"]),
    ("list", ["[]", "[0]"]),
    ("tuple", ["()", "(0,)"]),
    ("dict", ["{}", "{0: 0}"]),
    ("set", ["{*()}", "{0}"]),
    ("frozenset", ["frozenset()", "frozenset({0})"]),
];

/// `all` has the values of a finite type.
pub fn choose(observed: &Observed, declared: Kinds, all: Option<&[Value]>) -> Option<Value> {
    let is_all_seen = |value: &Value| {
        !observed.is_unstable
            && !observed.values.is_empty()
            && observed.values.iter().all(|it| it.label == value.label)
    };
    if let Some(all) = all {
        return all.iter().find(|it| it.label != "None" && !is_all_seen(it)).or(all.last()).cloned();
    }
    let weight = |kind: &str| {
        let place = RETURN_KINDS.iter().position(|(name, _)| *name == kind);
        let is_declared = place.is_some_and(|place| declared & (1 << place) != 0);
        (
            observed.values.iter().filter(|it| it.kind == kind).count(),
            observed.passing_kinds.contains(kind),
            is_declared,
        )
    };
    let known = CONSTANTS.iter().rev().filter(|(kind, _)| weight(kind) != (0, false, false));
    let (kind, codes) = known.max_by_key(|(kind, _)| weight(kind))?;
    codes.iter().map(|code| Value::written(code, kind)).find(|it| !is_all_seen(it))
}
