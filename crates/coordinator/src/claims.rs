//! What each mutant holds in a run, so that no other is on beside it which could hide or cancel it.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::RangeInclusive;
use std::sync::LazyLock;

use engine::{Claim, Side};
use languages::Source;
use languages::python::{Bindings, Site};
use model::{Edit, Function, Mutant};
use regex::Regex;
use runner::Change;

/// In the languages like C: an assignment, a count up or down, or both.
static NATIVE_WRITE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\w+)(?:\[[^\]]*\])*\s*(?:\+\+|--|(?:[-+*/%|&^]|<<|>>)?=[^=])|(?:\+\+|--)(\w+)")
        .expect("it is a pattern")
});

/// A statement that is only a call, or that writes through a pointer.
static NATIVE_EFFECT: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^\s*[\w:.>-]+\(.*\);|(?:->\w+|^\s*\*\w+)\s*(?:\+\+|--|[-+*/%|&^]?=[^=])")
        .expect("it is a pattern")
});

/// What the statements that a mutant touches do.
#[derive(Default)]
struct Touched {
    /// Whether they do anything that may outlast the call.
    has_effects: bool,
    written: BTreeSet<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum Thing {
    Switch,
    File(String),
    Name(String),
    Function(String),
}

/// A native file's lines, and the words outside its functions, among which are its globals and its fields.
struct NativeFile(Source, BTreeSet<String>);

pub(crate) struct Claims<'a> {
    root: &'a std::path::Path,
    functions: &'a [Function],
    numbers: HashMap<Thing, usize>,
    native: HashMap<String, Option<NativeFile>>,
    /// The names that some Python function writes to.
    written: HashSet<String>,
}

fn span(edits: &[Edit]) -> RangeInclusive<usize> {
    edits.iter().map(|it| it.start).min().unwrap_or(0)..=edits.iter().map(|it| it.end).max().unwrap_or(0)
}

impl<'a> Claims<'a> {
    pub fn new(root: &'a std::path::Path, functions: &'a [Function], bindings: &[Bindings]) -> Self {
        let written = bindings.iter().flat_map(|module| {
            let bodies = module.bodies.iter().filter_map(|it| module.statement_at(it.0));
            Vec::from_iter(
                bodies.flat_map(|it| module.written_in(&module.statements[it].range)).map(String::from),
            )
        });
        Self { root, functions, numbers: HashMap::new(), native: HashMap::new(), written: written.collect() }
    }

    fn number(&mut self, thing: Thing) -> usize {
        let next = self.numbers.len();
        *self.numbers.entry(thing).or_insert(next)
    }

    fn claim(&mut self, thing: Thing, range: RangeInclusive<usize>) -> Claim {
        Claim { thing: self.number(thing), range }
    }

    /// `can_differ` is false for a mutant that no test gives a chance to, and that so leaves nothing behind.
    pub fn of(
        &mut self,
        (mutant, function): (&Mutant, Option<&Function>),
        change: &Change,
        bindings: Option<&Bindings>,
        can_differ: bool,
    ) -> Vec<Claim> {
        let file = Thing::File(mutant.file.clone());
        let lines = function
            .filter(|_| mutant.family.is_whole())
            .map_or(mutant.line..=mutant.line, |it| it.line..=it.end_line);
        let (mut claims, touched) = match change {
            Change::Python { site, .. } => {
                let bytes = span(&site.edits);
                let touched = bindings.map(|it| {
                    let range = it.around(*bytes.start()..*bytes.end());
                    let written = it.written_in(&range).map(String::from).collect();
                    Touched { has_effects: it.has_effects_in(&range), written }
                });
                (vec![self.claim(file, bytes)], touched.unwrap_or_default())
            }
            Change::Switch(switch, _) => {
                let state = switch.state as usize;
                let claims = vec![self.claim(file, lines.clone()), self.claim(Thing::Switch, state..=state)];
                (claims, self.touched_natively(&mutant.file, lines))
            }
            // Nothing shows that its code runs, so it has no partner from its own function.
            Change::Built(_, edits, _) => {
                let own =
                    mutant.function_id.clone().unwrap_or_else(|| format!("{}:{}", mutant.file, mutant.line));
                return vec![self.claim(file, span(edits)), self.claim(Thing::Function(own), 0..=0)];
            }
        };
        // An effect that is dropped or changed can undo what any other mutant of its function leaves behind.
        let place = *claims[0].range.start();
        let share = if touched.has_effects && can_differ { 0..=usize::MAX } else { place..=place };
        claims.extend(mutant.function_id.clone().map(|it| self.claim(Thing::Function(it), share)));
        let written = touched.written.into_iter().filter(|_| can_differ);
        claims.extend(written.map(|name| self.claim(Thing::Name(name), 0..=0)));
        claims
    }

    /// A mutant that reads a thing in another way can hide what one has left in it. So for each name, the mutants of
    /// the functions that write to it are on one side, and those that only read it are on the other.
    pub fn sides(&mut self, site: &Site, bindings: &Bindings, can_differ: bool) -> Vec<Side> {
        let bytes = span(&site.edits);
        let touched = bindings.around(*bytes.start()..*bytes.end());
        let function = bindings.statement_at(*bytes.start()).filter(|_| site.swappable);
        let written = function.into_iter().flat_map(|it| bindings.written_in(&bindings.statements[it].range));
        let read = bindings.read_in(&touched).filter(|it| self.written.contains(*it)).map(|it| (it, false));
        let sides = BTreeMap::from_iter(read.chain(written.map(|it| (it, true))));
        let sides = sides.into_iter().filter(|&(_, writes)| can_differ || !writes);
        sides.map(|(name, writes)| (self.number(Thing::Name(name.into())), writes)).collect()
    }

    fn touched_natively(&mut self, file: &str, lines: RangeInclusive<usize>) -> Touched {
        let read = || {
            let source = Source::read(self.root, file).ok()?;
            let mut is_outside = vec![true; source.line(source.text.len()) + 1];
            for it in self.functions.iter().filter(|it| it.file == file) {
                is_outside.iter_mut().take(it.end_line + 1).skip(it.line).for_each(|it| *it = false);
            }
            let outside =
                (1..is_outside.len()).filter(|&line| is_outside[line]).map(|line| source.line_text(line));
            let words = outside
                .flat_map(|it| it.split(|it: char| !it.is_alphanumeric() && it != '_'))
                .map(String::from)
                .collect();
            Some(NativeFile(source, words))
        };
        let Some(NativeFile(source, shared)) = self.native.entry(file.into()).or_insert_with(read) else {
            return Touched::default();
        };
        let lines = lines.take_while(|&line| line <= source.line(source.text.len()));
        let lines = Vec::from_iter(lines.map(|line| source.line_text(line)));
        let writes = lines.iter().flat_map(|line| NATIVE_WRITE.captures_iter(line));
        let names = writes.filter_map(|it| it.get(1).or(it.get(2))).map(|it| it.as_str());
        let written = BTreeSet::from_iter(names.filter(|it| shared.contains(*it)).map(String::from));
        Touched {
            has_effects: !written.is_empty() || lines.iter().any(|it| NATIVE_EFFECT.is_match(it)),
            written,
        }
    }
}
