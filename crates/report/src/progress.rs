//! A bar with the time left on a terminal, and plain lines elsewhere; both on standard error.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use model::Event;

use crate::words::{counted, printable};

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(10);
/// Of those that tests reach, and of the others.
const MOST_SUSPECTS_SHOWN: [usize; 2] = [10, 3];

pub struct Progress {
    bar: Option<ProgressBar>,
    suspects: [HashSet<String>; 2],
    is_judged: Vec<bool>,
    judged: usize,
    pending: usize,
    last_line: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        let bar = std::io::stderr().is_terminal().then(ProgressBar::new_spinner);
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        Self {
            bar,
            suspects: Default::default(),
            is_judged: Vec::new(),
            judged: 0,
            pending: 0,
            last_line: Instant::now(),
        }
    }
}

impl Progress {
    pub fn say(&self, line: &str) {
        let write = || drop(writeln!(std::io::stderr(), "{}", printable(line)));
        self.bar.as_ref().map_or_else(write, |bar| bar.suspend(write));
    }

    pub fn show(&mut self, event: &Event) {
        match (event, &self.bar) {
            (Event::Stage(stage), Some(bar)) => bar.set_message(stage.to_string()),
            (Event::Stage(stage), None) => self.say(stage),
            (
                Event::NewInputs(_)
                | Event::Stale(_)
                | Event::Traced(_)
                | Event::Depends(_)
                | Event::Flaky(_),
                _,
            ) => {}
            (Event::Warning(warning), _) => self.say(&format!("warning: {warning}")),
            (Event::Suspected { mutant, is_reached }, _) => {
                let (kind, what) =
                    if *is_reached { (0, "Likely to survive") } else { (1, "No test reaches") };
                let shown = &mut self.suspects[kind];
                if shown.len() < MOST_SUSPECTS_SHOWN[kind] && shown.insert(mutant.id.clone()) {
                    self.say(&format!("{what}: {}:{}  {}", mutant.file, mutant.line, mutant.description));
                }
            }
            (Event::TimeLeft(left), Some(bar)) => {
                bar.set_message(format!("about {} left", HumanDuration(*left)))
            }
            (Event::TimeLeft(left), None) => {
                if self.last_line.elapsed() >= PLAIN_LINE_EVERY {
                    self.last_line = Instant::now();
                    let (judged, left) = (self.judged.min(self.pending), HumanDuration(*left));
                    self.say(&format!("Judged {judged} of {}; about {left} left", self.pending));
                }
            }
            (Event::Planned { run, pending }, bar) => {
                (self.is_judged, self.pending) = (vec![false; run.mutants.len()], *pending);
                self.last_line = Instant::now();
                self.say(&format!(
                    "Judging {} with {}",
                    counted(*pending, "mutant"),
                    counted(run.tests.len(), "test")
                ));
                if let (Some(bar), Ok(style)) =
                    (bar, ProgressStyle::with_template("{wide_bar} {pos}/{len} {msg}"))
                {
                    bar.set_style(style);
                    bar.set_length(*pending as u64);
                    bar.set_message("");
                    bar.reset();
                }
            }
            (Event::Judged { mutant, .. }, bar) => {
                self.judged += usize::from(!std::mem::replace(&mut self.is_judged[*mutant], true));
                bar.iter().for_each(|bar| bar.set_position(self.judged as u64));
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
