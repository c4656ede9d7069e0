use depot_core::{Grade, Grams};

#[no_mangle]
pub extern "C" fn answer(question: u32, given: u32) -> u64 {
    match question {
        PACKED => depot_core::packed(Grams(given), Grams(given)).unwrap().0.into(),
        CHECKS => depot_core::checks_made(given != 0).into(),
        CAPACITY => depot_core::capacity(given.into()),
        SIZES => depot_core::sizes(given).len() as u64,
        SLOTS => depot_core::slots(given).count() as u64,
        HOLDS => depot_core::holds(given, given as usize).into(),
        LABEL => depot_core::label(given).len() as u64,
        _ => (depot_core::grade(given) == Grade::Prime).into(),
    }
}

const PACKED: u32 = b'p' as u32;
const CHECKS: u32 = b'c' as u32;
const CAPACITY: u32 = b'y' as u32;
const SIZES: u32 = b'z' as u32;
const SLOTS: u32 = b's' as u32;
const HOLDS: u32 = b'h' as u32;
const LABEL: u32 = b'l' as u32;
