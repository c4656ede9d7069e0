//! A bar with the time left on a terminal, and plain lines elsewhere; both on standard error.

use std::collections::HashSet;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use model::Event;

use crate::words::{counted, printable};

const PLAIN_LINE_EVERY: Duration = Duration::from_secs(10);
const MOST_SUSPECTS_SHOWN: usize = 10;

pub struct Progress {
    bar: Option<ProgressBar>,
    suspects: HashSet<String>,
    is_judged: Vec<bool>,
    judged: usize,
    pending: usize,
    judging_began: Instant,
    last_line: Instant,
}

impl Default for Progress {
    fn default() -> Self {
        let bar = std::io::stderr().is_terminal().then(ProgressBar::new_spinner);
        bar.iter().for_each(|bar| bar.enable_steady_tick(Duration::from_millis(120)));
        Self {
            bar,
            suspects: HashSet::new(),
            is_judged: Vec::new(),
            judged: 0,
            pending: 0,
            judging_began: Instant::now(),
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
            (Event::NewInputs(_) | Event::Depends(_) | Event::Flaky(_), _) => {}
            (Event::Warning(warning), _) => self.say(&format!("warning: {warning}")),
            (Event::Suspected(mutant), _) => {
                if self.suspects.len() < MOST_SUSPECTS_SHOWN && self.suspects.insert(mutant.id.clone()) {
                    self.say(&format!(
                        "Likely to survive: {}:{}  {}",
                        mutant.file, mutant.line, mutant.description
                    ));
                }
            }
            (Event::Planned { run, pending }, bar) => {
                (self.is_judged, self.pending) = (vec![false; run.mutants.len()], *pending);
                self.judging_began = Instant::now();
                self.say(&format!(
                    "Judging {} with {}",
                    counted(*pending, "mutant"),
                    counted(run.tests.len(), "test")
                ));
                if let (Some(bar), Ok(style)) =
                    (bar, ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left"))
                {
                    bar.set_style(style);
                    bar.set_length(*pending as u64);
                    bar.reset();
                }
            }
            (Event::Judged { mutant, .. }, bar) => {
                self.judged += usize::from(!std::mem::replace(&mut self.is_judged[*mutant], true));
                if let Some(bar) = bar {
                    bar.set_position(self.judged as u64);
                } else if self.last_line.elapsed() >= PLAIN_LINE_EVERY {
                    self.last_line = Instant::now();
                    let each = self.judging_began.elapsed().as_secs_f64() / self.judged as f64;
                    let left =
                        Duration::from_secs_f64(each * self.pending.saturating_sub(self.judged) as f64);
                    self.say(&format!(
                        "Judged {} of {}; about {} left",
                        self.judged,
                        self.pending,
                        HumanDuration(left)
                    ));
                }
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}
