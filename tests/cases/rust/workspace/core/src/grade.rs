/// How good a crate is.
#[derive(PartialEq)]
pub enum Grade {
    /// No dents.
    Prime,
    /// Some dents.
    Seconds,
}

/// By its dents.
pub fn grade(dents: u32) -> Grade {
    match dents {
        0 => Grade::Prime,
        _ => Grade::Seconds,
    }
}
