use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::Test;

/// Some of a run's tests, as ranges of their places in it. Their names would make up most of its JSON.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TestPlaces(Vec<[usize; 2]>);

impl FromIterator<usize> for TestPlaces {
    fn from_iter<T: IntoIterator<Item = usize>>(places: T) -> Self {
        let mut places = Vec::from_iter(places);
        places.sort_unstable();
        places.dedup();
        Self(places.chunk_by(|a, b| a + 1 == *b).map(|it| [it[0], it[0] + it.len()]).collect())
    }
}

impl TestPlaces {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives what turns places in one list of tests into those of the same tests in another.
    pub fn renumbering(old: &[Test], new: &[Test]) -> impl Fn(&mut Self) + use<> {
        let places: HashMap<&String, usize> = new.iter().map(|it| &it.id).zip(0..).collect();
        let moves = Vec::from_iter(old.iter().map(|it| places.get(&it.id).copied()));
        move |own| {
            *own =
                own.0.iter().flat_map(|&[start, end]| start..end).filter_map(|it| *moves.get(it)?).collect()
        }
    }
}
