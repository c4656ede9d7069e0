//! The one rule, value for value: a program with a mutant switched on prints what the edited program prints.

mod bench;
mod programs;
mod random;
