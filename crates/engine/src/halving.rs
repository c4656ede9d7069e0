//! Lets mutants into a run half by half, to find those that fail it beside the ones that are in already.

#[derive(Debug, Default)]
pub(crate) struct Halving {
    /// They pass together.
    pub admitted: Vec<usize>,
    waiting: Vec<usize>,
    /// So many of the first that wait are thought to bring the failure back.
    doubted: usize,
}

impl Halving {
    pub fn new(waiting: Vec<usize>) -> Self {
        Self { waiting, ..Self::default() }
    }

    pub fn add(&mut self, waiting: Vec<usize>) {
        self.waiting.extend(waiting);
    }

    /// The ones to try next. With none, all are in or out.
    pub fn newcomers(&self) -> &[usize] {
        &self.waiting[..if self.doubted == 0 { self.waiting.len() } else { (self.doubted / 2).max(1) }]
    }

    pub fn members_to_run(&self) -> Vec<usize> {
        [&self.admitted, self.newcomers()].concat()
    }

    /// The one that the failure has come down to.
    pub fn suspect(&self) -> Option<usize> {
        (self.doubted == 1).then(|| self.waiting[0])
    }

    /// The newcomers are neither waiting nor admitted afterwards.
    pub fn take_newcomers(&mut self) -> Vec<usize> {
        let count = self.newcomers().len();
        self.doubted = self.doubted.saturating_sub(count);
        self.waiting.drain(..count).collect()
    }

    pub fn note_pass(&mut self) {
        let newcomers = self.take_newcomers();
        self.admitted.extend(newcomers);
    }

    pub fn note_failure(&mut self) {
        self.doubted = self.newcomers().len();
    }
}
