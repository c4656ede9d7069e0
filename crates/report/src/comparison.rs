//! A run beside one of the main branch.

use std::collections::HashMap;

use model::{Mutant, Run, Score};

use crate::words::counted;

pub(crate) struct Comparison<'r> {
    run: &'r Run,
    main: &'r Run,
    on_main: HashMap<&'r String, &'r Mutant>,
}

impl<'r> Comparison<'r> {
    pub fn new(run: &'r Run, main: &'r Run) -> Self {
        Self { run, main, on_main: main.mutants.iter().map(|it| (&it.id, it)).collect() }
    }

    pub fn was_missed(&self, mutant: &Mutant) -> bool {
        self.on_main.get(&mutant.id).is_some_and(|it| it.is_missed())
    }

    pub fn lines(&self) -> String {
        let count = |is: &dyn Fn(&Mutant) -> bool| self.run.mutants.iter().filter(|it| is(it)).count();
        let is_unknown = |it: &Mutant| self.on_main.get(&it.id).is_some_and(|it| !it.is_judged());
        let unknown = count(&|it| it.is_missed() && is_unknown(it));
        let mut text = format!(
            "- Newly missed: {}\n- Missed there too: {}\n- Missed there, and killed now: {}\n",
            count(&|it| it.is_missed() && !self.was_missed(it)) - unknown,
            count(&|it| it.is_missed() && self.was_missed(it)),
            count(&|it| it.is_killed() && self.was_missed(it)),
        );
        text.extend((unknown > 0).then(|| format!("- Missed, and not judged there: {unknown}\n")));
        let [now, then] = [self.run, self.main].map(|it| Score::of(&it.mutants));
        let is_whole = |run: &Run| run.invocation.since.is_none() && run.has_every_verdict();
        let has_the_same_files = self.main.sources.keys().all(|it| self.run.sources.contains_key(it));
        text + &match (then.percent(), now.percent()) {
            (Some(then), Some(now)) if is_whole(self.run) && is_whole(self.main) && has_the_same_files => {
                format!("- Score: {then:.1}% → {now:.1}% ({:+.1} points)\n", now - then)
            }
            (Some(percent), _) => {
                format!("- Score there: {percent:.1}% of {}\n", counted(then.counted, "mutant"))
            }
            (None, _) => String::new(),
        }
    }
}
