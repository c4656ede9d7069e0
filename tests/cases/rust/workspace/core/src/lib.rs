#![deny(warnings, missing_docs)]
#![forbid(unsafe_code)]
//! Stock keeping.

use std::cell::Cell;
use std::ops::Add;

#[cfg(feature = "audit")]
mod audit;
#[cfg(test)]
mod checks;
mod grade;

pub use grade::{grade, Grade};

/// What can fail.
pub type Outcome<T> = Result<T, String>;

/// A weight, which can be added but not subtracted.
#[derive(Clone, Copy)]
pub struct Grams(pub u32);

impl Add for Grams {
    type Output = Self;

    fn add(self, other: Self) -> Self::Output {
        Grams(self.0 + other.0)
    }
}

/// The weight with its box.
pub fn packed(item: Grams, wrapping: Grams) -> Outcome<Grams> {
    Ok(item + wrapping)
}

/// How many checks it takes to refuse an order.
pub fn checks_made(stocked: bool) -> u32 {
    let made = Cell::new(0);
    let check = |answer| made.replace(made.get() + 1) < 9 && answer;
    let _ = check(stocked) && check(true) && check(true);
    made.get()
}

/// The literal takes its type from the cast.
pub fn capacity(shelves: u64) -> u64 {
    shelves + 4294967296 as u64
}

/// The array must stay a constant.
pub fn sizes(_store: u32) -> &'static [u8] {
    let all = &[10, 255];
    &all[..]
}

/// Every slot up to the last.
pub fn slots(last: u32) -> impl Iterator<Item = u32> {
    0..last
}

/// Whether an aisle holds a count.
pub fn holds(count: u32, room: usize) -> bool {
    count as usize <= room
}

/// Its width.
pub fn label(count: u32) -> String {
    #[cfg(feature = "audit")]
    let count = count * 2;
    format!("{}", count - 1)
}

#[cfg(test)]
mod tests {
    fn helper() -> u32 {
        1 + 1
    }
}

/// Nothing runs this.
pub fn aisles(last: u32) -> impl Iterator<Item = u32> {
    (0..last).rev()
}
