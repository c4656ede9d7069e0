use std::iter::Sum;
use std::ops::{Add, AddAssign};

use serde::{Deserialize, Serialize};

/// Digests can be added up, and the sum is the same in any order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Digest(u64, u64);

impl Digest {
    pub fn of<T: AsRef<[u8]>>(parts: impl IntoIterator<Item = T>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&part.as_ref().len().to_le_bytes()).update(part.as_ref());
        }
        let hash = hasher.finalize();
        let (words, _) = hash.as_bytes().as_chunks();
        Self(u64::from_le_bytes(words[0]), u64::from_le_bytes(words[1]))
    }

    /// The same under a name, so that it can't cancel or stand for another's.
    pub fn named(self, name: &str) -> Self {
        Self::of([name.as_bytes(), &self.0.to_le_bytes(), &self.1.to_le_bytes()])
    }

    pub fn times(self, count: u32) -> Self {
        let odd = 2 * u64::from(count) + 1;
        Self(self.0.wrapping_mul(odd), self.1.wrapping_mul(odd))
    }
}

impl Add for Digest {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.wrapping_add(other.0), self.1.wrapping_add(other.1))
    }
}

impl AddAssign for Digest {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl Sum for Digest {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), Add::add)
    }
}
