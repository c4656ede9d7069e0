//! What a trace leaves for the next run: which tests ran each function, and what each input held.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde::{Deserialize, Serialize};

use crate::digest::Digest;
use crate::{Footprint, Grounds, Input, Snapshot};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TestMap {
    /// Each test function, without its parameters, and the seconds that its cases take.
    tests: Vec<(String, f64)>,
    /// For each Python function of the source, the places of the tests that ran it.
    #[serde(with = "as_pairs")]
    callers: BTreeMap<Input, BTreeSet<u32>>,
    #[serde(with = "as_pairs")]
    pub(crate) values: HashMap<Input, Digest>,
    /// By its id, each test's.
    pub(crate) sums: HashMap<String, Digest>,
    /// The paths that were looked for outside the tests, and not found.
    missing: Vec<String>,
}

/// JSON's keys can only be text.
mod as_pairs {
    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(
        map: impl IntoIterator<Item: Serialize>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        out.collect_seq(map)
    }

    pub fn deserialize<'de, D: Deserializer<'de>, M>(pairs: D) -> Result<M, D::Error>
    where
        M: IntoIterator<Item: Deserialize<'de>> + FromIterator<M::Item>,
    {
        Vec::<M::Item>::deserialize(pairs).map(M::from_iter)
    }
}

impl TestMap {
    pub fn of(grounds: &mut Grounds) -> Self {
        let (mut tests, mut callers) = (Vec::<(String, f64)>::new(), HashMap::<u32, BTreeSet<u32>>::new());
        for (index, test) in grounds.tests.iter().enumerate() {
            let function = test.id.split('[').next().unwrap_or(test.id);
            match tests.last_mut().filter(|it| it.0 == function) {
                Some(last) => last.1 += test.seconds,
                None => tests.push((function.into(), test.seconds)),
            }
            for input in grounds.footprints.of(index).flat_map(Footprint::inputs) {
                callers.entry(input).or_default().insert(tests.len() as u32 - 1);
            }
        }
        let sums =
            grounds.tests.iter().map(|it| it.id.into()).zip(grounds.test_sums.iter().copied()).collect();
        let values = &mut grounds.values;
        let test_files = values.surroundings.test_files;
        test_files.iter().for_each(|file| _ = values.of(&Input::File(file.clone())));
        let callers = callers.into_iter().map(|(input, tests)| (values.inputs.input(input), tests));
        let callers =
            callers.filter(|it| matches!(&it.0, Input::Part(file, _) if !test_files.contains(file)));
        let outside = grounds.footprints.outside.inputs().map(|it| values.inputs.input(it));
        let missing =
            outside.filter_map(|it| if let Input::Presence(path) = it { Some(path) } else { None }).collect();
        Self { tests, callers: callers.collect(), values: values.known.clone(), sums, missing }
    }

    /// One of those that is there now. No new trace would show it, since pytest looks at every file that there is.
    pub fn new_file(&self, snapshot: &Snapshot) -> Option<&String> {
        self.missing.iter().find(|it| snapshot.has(it))
    }

    pub fn seconds(&self) -> f64 {
        self.tests.iter().map(|it| it.1).sum()
    }

    /// The test functions that ran any of these, and their seconds.
    pub fn callers(&self, parts: impl IntoIterator<Item = Input>) -> (Vec<String>, f64) {
        let places = BTreeSet::from_iter(parts.into_iter().filter_map(|it| self.callers.get(&it)).flatten());
        let tests = places.iter().map(|&&it| &self.tests[it as usize]);
        (tests.clone().map(|it| it.0.clone()).collect(), tests.map(|it| it.1).sum())
    }
}
