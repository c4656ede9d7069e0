use std::ops::Range;

/// What put a stretch of text into a woven file.
#[derive(Clone, Debug, PartialEq)]
pub enum Owner {
    /// One mutant's own copy of the code.
    Copy(usize),
    /// The guards of these mutants, with the original code that they stand beside.
    Site(Vec<usize>),
    Routine(usize),
}

/// A source file with its guards, and a record of what wrote each part.
#[derive(Debug, Default)]
pub struct Weave {
    pub text: String,
    /// Each region comes before those that hold it.
    regions: Vec<(Range<usize>, Owner)>,
    open: Vec<usize>,
}

impl Weave {
    pub fn push(&mut self, text: &str) {
        self.text.push_str(text);
    }

    pub fn open(&mut self) {
        self.open.push(self.text.len());
    }

    pub fn close(&mut self, owner: Owner) {
        let start = self.open.pop().expect("a region is open");
        self.regions.push((start..self.text.len(), owner));
    }

    pub fn push_copy(&mut self, candidate: usize, text: &str) {
        self.open();
        self.push(text);
        self.close(Owner::Copy(candidate));
    }

    /// The owners of a span, innermost first.
    pub fn owners(&self, span: &Range<usize>) -> impl Iterator<Item = &Owner> {
        let first = self.regions.partition_point(|(region, _)| region.end < span.end);
        self.regions[first..].iter().filter(|(region, _)| region.start <= span.start).map(|(_, owner)| owner)
    }
}
