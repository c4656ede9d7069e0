use std::collections::HashMap;
use std::ops::Range;

use model::{Class, Edit, Function, IdMint, Inventory, Judgement, Language, Mutant, Tag, Verdict};

use super::folding::Folding;
use crate::Source;

/// The most bytes of source that go into an id.
const ID_CONTEXT: usize = 200;

/// One way to write a mutant. Offsets are into the source's text.
#[derive(Clone, Debug)]
pub struct Spelling {
    pub edits: Vec<Edit>,
    pub description: String,
}

/// Where a piece of code is: in which function, and under which condition of the build.
#[derive(Clone, Copy, Debug, Default)]
pub struct Home {
    pub routine: Option<usize>,
    pub condition: usize,
}

#[derive(Clone, Debug)]
pub struct Routine {
    pub function: Function,
    /// From its name to its end.
    pub span: Range<usize>,
    pub condition: usize,
    /// Whether it can note that it was entered.
    pub probed: bool,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub mutant: Mutant,
    pub home: Home,
    /// The first is the mutant; the others take its place in turn if the compiler refuses it.
    pub spellings: Vec<Spelling>,
    /// False where only a build of its own can judge it.
    pub switched: bool,
    /// False for generated code that no edit of its template changes in just that way.
    pub(super) is_wanted: bool,
}

/// A file's functions and mutants, each with its place among the draft's routines or candidates.
pub struct Listed {
    pub functions: Vec<(usize, Function)>,
    pub mutants: Vec<(usize, Mutant)>,
}

impl From<Listed> for Inventory {
    fn from(Listed { functions, mutants }: Listed) -> Self {
        Self {
            functions: functions.into_iter().map(|(_, it)| it).collect(),
            mutants: mutants.into_iter().map(|(_, it)| it).collect(),
            left_out: Vec::new(),
        }
    }
}

/// A file's functions and mutants, before the compiler has had its say.
pub struct Draft {
    pub source: Source,
    pub routines: Vec<Routine>,
    pub candidates: Vec<Candidate>,
    /// Code that repeats each condition (`cfg`, `IF`) that the file's code is under. The first is empty.
    pub conditions: Vec<String>,
    condition_numbers: HashMap<String, usize>,
    language: Language,
    ids: IdMint,
    pub(super) folding: Option<Folding>,
}

impl Draft {
    pub fn new(source: Source, language: Language) -> Self {
        Self {
            ids: IdMint::new(&source.file),
            source,
            routines: Vec::new(),
            candidates: Vec::new(),
            conditions: vec![String::new()],
            condition_numbers: HashMap::new(),
            language,
            folding: None,
        }
    }

    pub fn nest_condition(&mut self, outer: usize, inner: &str) -> usize {
        let text = format!("{}{inner}", self.conditions[outer]);
        *self.condition_numbers.entry(text).or_insert_with_key(|text| {
            self.conditions.push(text.clone());
            self.conditions.len() - 1
        })
    }

    /// A name that the woven file shows to the compiler only where the condition holds.
    pub fn marker(&self, condition: usize) -> String {
        format!("MUTASCOPE_BUILT_{}", IdMint::new(&self.source.file).mint(&[&self.conditions[condition]]))
    }

    /// `span` runs from the function's name to its end; `detail` tells apart functions of one name.
    pub fn add_routine(&mut self, name: String, detail: &str, span: Range<usize>, condition: usize) -> Home {
        let lines = (self.source.line(span.start), self.source.line(span.end - 1));
        let id = self.ids.mint(&["function", &name, detail]);
        let function = Function::new(id, &self.source.file, self.language, name, lines);
        self.routines.push(Routine { function, span, condition, probed: true });
        Home { routine: Some(self.routines.len() - 1), condition }
    }

    pub fn add_body(&mut self, home: Home, spellings: Vec<Spelling>, switched: bool) -> usize {
        let key = spellings[0].description.clone();
        self.add(home, "body", &key, spellings, switched)
    }

    /// `context` is the expression that changes, and `at` the token in it.
    pub fn add_classic(
        &mut self,
        home: Home,
        operator: &str,
        (context, at): (Range<usize>, usize),
        spelling: Spelling,
        switched: bool,
    ) -> usize {
        let context = &self.source.text[context];
        let key = format!("{}{}", spelling.description, &context[..context.floor_char_boundary(ID_CONTEXT)]);
        let index = self.add(home, operator, &key, vec![spelling], switched);
        self.candidates[index].mutant.line = self.source.line(at);
        index
    }

    pub(super) fn add(
        &mut self,
        home: Home,
        operator: &str,
        key: &str,
        spellings: Vec<Spelling>,
        switched: bool,
    ) -> usize {
        let function = home.routine.map(|routine| &self.routines[routine].function);
        let mutant = Mutant {
            id: self.ids.mint(&[function.map_or("", |function| &function.id), operator, key]),
            file: self.source.file.clone(),
            line: self.source.line(spellings[0].edits[0].start),
            language: self.language,
            function: function.map(|function| function.name.clone()),
            function_id: function.map(|function| function.id.clone()),
            family: crate::catalog::family_of(operator),
            operator: operator.to_owned(),
            description: String::new(),
            edits: Vec::new(),
            tags: Vec::new(),
            judgement: None,
            insight: Default::default(),
        };
        self.candidates.push(Candidate { mutant, home, spellings, switched, is_wanted: true });
        self.candidates.len() - 1
    }

    pub fn is_guarded(&self, candidate: usize) -> bool {
        let candidate = &self.candidates[candidate];
        candidate.switched && candidate.is_wanted && candidate.mutant.judgement.is_none()
    }

    /// Whether the switch reaches all its copies, where a template makes several.
    pub fn is_guarded_everywhere(&self, candidate: usize) -> bool {
        let Some(folding) = &self.folding else { return self.is_guarded(candidate) };
        let mut all = folding.first_candidates.iter().enumerate();
        all.all(|(copy, &first)| first != candidate || self.is_guarded(copy))
    }

    pub fn is_probed_everywhere(&self, routine: usize) -> bool {
        let Some(folding) = &self.folding else { return self.routines[routine].probed };
        folding
            .first_routines
            .iter()
            .zip(&self.routines)
            .all(|(&first, copy)| first != routine || copy.probed)
    }

    /// The text of a range as it reads with one mutant's edits, all of which lie inside it.
    pub fn mutated(&self, range: Range<usize>, candidate: usize) -> String {
        let edits: Vec<Edit> = self.candidates[candidate].spellings[0]
            .edits
            .iter()
            .map(|edit| Edit::replace(edit.start - range.start..edit.end - range.start, &edit.text))
            .collect();
        let bytes = model::splice(self.source.text[range].as_bytes(), &edits, |text| text.into());
        String::from_utf8(bytes).expect("edits start and end between characters")
    }

    /// The file's share of the switch: a state and a hit for each function, then for each mutant.
    pub fn switch_bytes(&self) -> u32 {
        2 * (self.routines.len() + self.candidates.len()) as u32
    }

    /// The hit byte is the next one.
    pub fn state_offset(&self, candidate: usize) -> u32 {
        2 * (self.routines.len()
            + self.folding.as_ref().map_or(candidate, |it| it.first_candidates[candidate])) as u32
    }

    /// The hit byte is the next one.
    pub fn entry_offset(&self, routine: usize) -> u32 {
        2 * self.folding.as_ref().map_or(routine, |it| it.first_routines[routine]) as u32
    }

    pub fn listed(&self, is_built: impl Fn(&str) -> bool) -> Listed {
        let inventory = self.inventory(is_built);
        match &self.folding {
            Some(folding) => folding.inventory(self, inventory),
            None => Listed {
                functions: inventory.functions.into_iter().enumerate().collect(),
                mutants: inventory.mutants.into_iter().enumerate().collect(),
            },
        }
    }

    /// Functions and mutants are in the order of `routines` and `candidates`.
    pub(crate) fn inventory(&self, is_built: impl Fn(&str) -> bool) -> Inventory {
        let built: Vec<bool> =
            (0..self.conditions.len()).map(|index| is_built(&self.marker(index))).collect();
        let why = |condition: usize| match self.language {
            _ if built[0] => {
                let words = self.conditions[condition].split_whitespace().filter(|it| *it != "pass");
                format!("it is under `{}`", Vec::from_iter(words).join(" "))
            }
            Language::Rust => "no crate that the build compiles has this file".into(),
            _ => "the build does not run Cython on this file".to_owned(),
        };
        let functions = self.routines.iter().map(|routine| {
            let mut function = routine.function.clone();
            if !built[routine.condition] {
                (function.class, function.reason) = (Some(Class::NotBuilt), Some(why(routine.condition)));
            }
            function
        });
        let mutants = self.candidates.iter().map(|candidate| {
            let mut mutant = candidate.mutant.clone();
            let spelling = &candidate.spellings[0];
            mutant.description.clone_from(&spelling.description);
            mutant.edits = spelling.edits.iter().map(|edit| self.source.on_disk(edit)).collect();
            let function = candidate.home.routine.map(|routine| &self.routines[routine].function);
            if function.is_some_and(|function| function.tags.contains(&Tag::CleanUp)) {
                mutant.tags.push(Tag::CleanUp);
            }
            if !built[candidate.home.condition] {
                mutant.judgement = Some(Judgement::because(Verdict::NotBuilt, why(candidate.home.condition)));
            }
            mutant
        });
        Inventory { functions: functions.collect(), mutants: mutants.collect(), left_out: Vec::new() }
    }
}
