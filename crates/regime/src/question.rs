//! A regime file, checked and turned into footprints.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use model::{Error, Result};
use serde::Deserialize;
use toml::{Table, Value};

use crate::condition::Condition;

pub const MAX_FILE_BYTES: u64 = 1 << 20;
const MOST_VALUES: usize = 2000;
const UNDECIDABLE: &str = "The general question is undecidable, so only these forms are taken.";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    values: Value,
    regime: Table,
    target: Option<Table>,
    oracle: Option<Table>,
}

pub enum Question {
    Finite(Finite),
    Integers(Integers),
}

/// Values are named by their place in `values`.
#[derive(Clone, Debug)]
pub struct Operator {
    pub name: String,
    /// The values whose change is seen, each with what it becomes.
    pub moves: BTreeMap<usize, usize>,
}

pub struct Finite {
    pub values: Vec<Value>,
    /// For each value, a number that is the same for those that the assertions can't tell apart.
    pub seen_as: Vec<usize>,
    pub regime: Vec<Operator>,
    pub target: Vec<Operator>,
}

#[derive(Default)]
pub struct Conditions {
    pub named: Vec<(String, Condition)>,
    pub has_guards: bool,
}

pub struct Integers {
    pub regime: Conditions,
    pub target: Conditions,
}

fn refuse<T>(cause: impl std::fmt::Display) -> Result<T> {
    Err(Error::Usage(cause.to_string()))
}

/// How a value is written where TOML needs a key.
fn key(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), String::from)
}

/// An operator's name, form and argument.
type Entry<'t> = (&'t String, &'t str, &'t Value);

/// Whether a table has `guards = true`, and its operators.
fn entries<'t>(title: &str, table: &'t Table) -> Result<(bool, Vec<Entry<'t>>)> {
    let (mut has_guards, mut operators) = (false, Vec::new());
    for (name, entry) in table {
        match (entry, entry.as_table().filter(|it| it.len() == 1).and_then(|it| it.iter().next())) {
            (Value::Boolean(wanted), _) if name == "guards" => has_guards = *wanted,
            (_, Some((form, argument))) if ["constant", "map", "moves"].contains(&form.as_str()) => {
                operators.push((name, form.as_str(), argument));
            }
            _ => {
                return refuse(format!(
                    "`{name}` in [{title}] must have one of `constant`, `map` and `moves`. {UNDECIDABLE}"
                ));
            }
        }
    }
    Ok((has_guards, operators))
}

impl Question {
    pub fn parse(text: &str) -> Result<Self> {
        let File { values, regime, target, oracle } = toml::from_str(text).or_else(refuse)?;
        // Every operator's footprint is a union of guards', so the guards stand for all operators.
        let target = target.unwrap_or_else(|| Table::from_iter([("guards".into(), true.into())]));
        match values {
            Value::Array(values) => Finite::new(values, &regime, &target, oracle.as_ref()).map(Self::Finite),
            Value::String(name) if name == "integers" && oracle.is_some() => {
                refuse(format!("an [oracle] needs a list of values, not the integers. {UNDECIDABLE}"))
            }
            Value::String(name) if name == "integers" => Ok(Self::Integers(Integers {
                regime: conditions("regime", &regime)?,
                target: conditions("target", &target)?,
            })),
            _ => refuse(format!("`values` must be a list, or \"integers\". {UNDECIDABLE}")),
        }
    }
}

impl Finite {
    fn new(values: Vec<Value>, regime: &Table, target: &Table, oracle: Option<&Table>) -> Result<Self> {
        if values.is_empty() || values.len() > MOST_VALUES {
            return refuse(format!("`values` must list from 1 to {MOST_VALUES} values"));
        }
        let mut places = HashMap::new();
        for (place, value) in values.iter().enumerate() {
            if !(value.is_str()
                || value.is_integer()
                || value.is_bool()
                || value.as_float().is_some_and(f64::is_finite))
            {
                return refuse(format!("{value} in `values` is no string, finite number or boolean"));
            }
            if places.insert(key(value), place).is_some() {
                return refuse(format!("{value} is in `values` twice; list each value once"));
            }
        }
        let place = |user: &str, key: &str| {
            places
                .get(key)
                .copied()
                .map_or_else(|| refuse(format!("`{key}` in {user} is not in `values`")), Ok)
        };
        // A value that the oracle does not list is seen as itself.
        let mut sights: Vec<String> = values.iter().map(Value::to_string).collect();
        for (value, sight) in oracle.into_iter().flatten() {
            sights[place("[oracle]", value)?] = sight.to_string();
        }
        let firsts: HashMap<&String, usize> =
            sights.iter().enumerate().rev().map(|(place, sight)| (sight, place)).collect();
        let seen_as: Vec<usize> = sights.iter().map(|sight| firsts[sight]).collect();
        let all = 0..values.len();
        let operators = |title: &str, table: &Table| {
            let (has_guards, entries) = entries(title, table)?;
            let to_another =
                |from: usize| Some((from, all.clone().find(|&to| seen_as[to] != seen_as[from])?));
            let mut operators = Vec::new();
            for (name, form, argument) in entries {
                let place = |key: &str| place(&format!("`{name}`"), key);
                let mut moves: BTreeMap<usize, usize> = match (form, argument) {
                    ("constant", to) => all.clone().zip(std::iter::repeat(place(&key(to))?)).collect(),
                    ("map", Value::Table(map)) => map
                        .iter()
                        .map(|(from, to)| Ok((place(from)?, place(&key(to))?)))
                        .collect::<Result<_>>()?,
                    ("moves", _) if oracle.is_some() => {
                        return refuse(format!(
                            "with an [oracle], `{name}` must say where values go; use `map` or `constant`"
                        ));
                    }
                    ("moves", Value::Array(moved)) => {
                        let moved =
                            moved.iter().map(|it| place(&key(it))).collect::<Result<BTreeSet<_>>>()?;
                        moved.into_iter().filter_map(to_another).collect()
                    }
                    _ => {
                        return refuse(format!(
                            "in `{name}`, `map` takes a table and `moves` a list of values. {UNDECIDABLE}"
                        ));
                    }
                };
                moves.retain(|from, to| seen_as[*from] != seen_as[*to]);
                operators.push(Operator { name: name.clone(), moves });
            }
            let guards = all.clone().filter(|_| has_guards).filter_map(to_another);
            operators.extend(guards.map(|step| Operator {
                name: format!("guard {}", key(&values[step.0])),
                moves: [step].into(),
            }));
            Ok(operators)
        };
        Ok(Self {
            regime: operators("regime", regime)?,
            target: operators("target", target)?,
            values: values.clone(),
            seen_as,
        })
    }
}

fn conditions(title: &str, table: &Table) -> Result<Conditions> {
    let (has_guards, entries) = entries(title, table)?;
    let mut named = Vec::new();
    for (name, form, argument) in entries {
        let whole = |key: String| {
            key.parse::<i64>().or_else(|_| refuse(format!("`{key}` in `{name}` is not an integer")))
        };
        let condition = match (form, argument) {
            ("constant", Value::Integer(to)) => Condition::parse(&format!("x != {to}")),
            ("moves", Value::String(text)) => Condition::parse(text),
            ("moves", Value::Array(moved)) => {
                Ok(Condition::one_of(moved.iter().map(|it| whole(it.to_string())).collect::<Result<_>>()?))
            }
            ("map", Value::Table(map)) => {
                let steps = map
                    .iter()
                    .map(|(from, to)| Ok((whole(from.clone())?, whole(to.to_string())?)))
                    .collect::<Result<Vec<_>>>()?;
                Ok(Condition::one_of(
                    steps.into_iter().filter(|(from, to)| from != to).map(|(from, _)| from).collect(),
                ))
            }
            _ => Err(
                "on the integers, `constant` takes an integer, `map` a table, and `moves` a condition on `x`"
                    .into(),
            ),
        };
        named.push((
            name.clone(),
            condition.or_else(|cause| refuse(format!("`{name}` in [{title}]: {cause}. {UNDECIDABLE}")))?,
        ));
    }
    Ok(Conditions { named, has_guards })
}
