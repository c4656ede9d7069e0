//! Macro expansion that remembers where each token came from. It decides nothing: its result is matched
//! against the compiler's own, and only tokens on which the two agree are traced back.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::lexer::{self, Token};

/// Arguments that nest deeper are left as they are.
const MAX_DEPTH: usize = 200;
/// Expansion is given up once it has made this many tokens: a few lines can ask for billions.
const MAX_TOKENS: usize = 4_000_000;

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// It holds from this token of the translation unit on.
    from: usize,
    /// All that follows the name; `None` after `#undef`.
    text: Option<&'a str>,
    in_project: bool,
}

#[derive(Default)]
pub struct Macros<'a> {
    history: HashMap<&'a str, Vec<Entry<'a>>>,
    /// Those that hold where these say nothing.
    beneath: Option<&'a Macros<'a>>,
}

/// A token after expansion.
#[derive(Clone, Debug, Default)]
pub struct Traced<'a> {
    pub text: Cow<'a, str>,
    /// The written token that it is a copy of; `None` if it comes from a macro's definition.
    pub spelled: Option<usize>,
    /// The written tokens that it stands for: itself, or the outermost use of a macro.
    pub outer: Range<usize>,
    /// Whether a macro of the project's own supplied it.
    pub by_project: bool,
    /// A macro's name that was met inside its own expansion.
    painted: bool,
}

enum Item<'a> {
    Token(Traced<'a>),
    EndOfMacro,
}

struct Definition<'a> {
    parameters: Option<Vec<&'a str>>,
    variadic: bool,
    body: Vec<&'a str>,
    in_project: bool,
}

impl<'a> Macros<'a> {
    pub fn over(beneath: &'a Self) -> Self {
        Self { history: HashMap::new(), beneath: Some(beneath) }
    }

    /// `line` is what follows `#define` or `#undef`.
    pub fn record(&mut self, line: &'a str, defines: bool, from: usize, in_project: bool) {
        let Some(name) = lexer::tokens(line).next() else { return };
        let text = defines.then(|| &line[name.end()..]);
        self.history.entry(name.text).or_default().push(Entry { from, text, in_project });
    }

    pub fn is_defined(&self, name: &str, at: usize) -> bool {
        self.definition(name, at).is_some()
    }

    fn definition(&self, name: &str, at: usize) -> Option<Definition<'a>> {
        let Some(history) = self.history.get(name) else { return self.beneath?.definition(name, at) };
        let entry = history.iter().rfind(|entry| entry.from <= at)?;
        let text = entry.text?;
        let mut body: Vec<&str> = lexer::tokens(text).map(|token| token.text).collect();
        let (mut parameters, mut variadic) = (None, false);
        if text.starts_with('(') {
            let list: Vec<&str> = body.drain(..=body.iter().position(|&text| text == ")")?).collect();
            variadic = list.contains(&"...");
            let each = list[1..list.len() - 1].split(|&text| text == ",").filter_map(|words| words.first());
            parameters = Some(each.map(|&name| if name == "..." { "__VA_ARGS__" } else { name }).collect());
        }
        Some(Definition { parameters, variadic, body, in_project: entry.in_project })
    }

    /// Expands a snippet of our own with the macros as they are at one token of the translation unit.
    pub fn expand_text(&self, text: &str, at: usize) -> String {
        let tokens: Vec<Token> = lexer::tokens(text).collect();
        let expanded = Expansion::new(self, at).of(&tokens, 0..tokens.len());
        expanded.iter().map(|token| token.text.as_ref()).collect::<Vec<_>>().join(" ")
    }
}

pub struct Expansion<'a, 'm> {
    macros: &'m Macros<'a>,
    at: usize,
    active: Vec<Cow<'a, str>>,
    made: usize,
    /// Written tokens that are also turned into a string, or pasted: an edit to one does more than a switch.
    pub quoted: HashSet<usize>,
}

impl<'a, 'm> Expansion<'a, 'm> {
    pub fn new(macros: &'m Macros<'a>, at: usize) -> Self {
        Self { macros, at, active: Vec::new(), made: 0, quoted: HashSet::new() }
    }

    pub fn gave_up(&self) -> bool {
        self.made > MAX_TOKENS
    }

    pub fn of(&mut self, tokens: &[Token<'a>], indices: impl IntoIterator<Item = usize>) -> Vec<Traced<'a>> {
        let traced = |index: usize| Traced {
            text: tokens[index].text.into(),
            spelled: Some(index),
            outer: index..index + 1,
            ..Traced::default()
        };
        self.expand(indices.into_iter().map(traced).collect(), 0)
    }

    fn expand(&mut self, tokens: Vec<Traced<'a>>, depth: usize) -> Vec<Traced<'a>> {
        let outside = self.active.len();
        let mut input: Vec<Item> = tokens.into_iter().rev().map(Item::Token).collect();
        let mut output = Vec::new();
        while let Some(mut name) = self.next(&mut input) {
            name.painted |= self.active.contains(&name.text);
            // These two are macros in C, and are mutated as they are written.
            let is_literal = name.text == "true" || name.text == "false";
            let definition = self.macros.definition(&name.text, self.at);
            let Some(definition) =
                definition.filter(|_| !name.painted && depth < MAX_DEPTH && self.made < MAX_TOKENS)
            else {
                output.push(name);
                continue;
            };
            let mut arguments = Vec::new();
            if let Some(parameters) = &definition.parameters {
                let next = input.iter().rev().find_map(|item| match item {
                    Item::Token(token) => Some(token.text.as_ref()),
                    Item::EndOfMacro => None,
                });
                if next != Some("(") {
                    output.push(name);
                    continue;
                }
                let most = if definition.variadic { parameters.len() } else { usize::MAX };
                // A directive among the arguments cuts them short, and what follows can't be traced.
                let Some((read, end)) = self.arguments(&mut input, most) else { break };
                (arguments, name.outer.end) = (read, end.max(name.outer.end));
            }
            let replacement = self.substitute(&name.text, &definition, &arguments, depth);
            input.push(Item::EndOfMacro);
            input.extend(replacement.into_iter().rev().map(|token| {
                let spelled = if is_literal { name.spelled } else { token.spelled };
                Item::Token(Traced { outer: name.outer.clone(), spelled, ..token })
            }));
            self.active.push(name.text);
        }
        self.active.truncate(outside);
        output
    }

    fn next(&mut self, input: &mut Vec<Item<'a>>) -> Option<Traced<'a>> {
        loop {
            match input.pop()? {
                Item::Token(token) => return Some(token),
                Item::EndOfMacro => drop(self.active.pop()),
            }
        }
    }

    /// The arguments, and where their closing bracket ends among the written tokens.
    fn arguments(&mut self, input: &mut Vec<Item<'a>>, most: usize) -> Option<(Vec<Vec<Traced<'a>>>, usize)> {
        self.next(input)?;
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let token = self.next(input)?;
            match token.text.as_ref() {
                ")" if depth == 0 => {
                    arguments.push(current);
                    return Some((arguments, token.outer.end));
                }
                "," if depth == 0 && arguments.len() + 1 < most => {
                    arguments.push(std::mem::take(&mut current))
                }
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
    }

    fn substitute(
        &mut self,
        name: &str,
        definition: &Definition<'a>,
        arguments: &[Vec<Traced<'a>>],
        depth: usize,
    ) -> Vec<Traced<'a>> {
        let argument = |text: &str| {
            let index = definition.parameters.as_ref()?.iter().position(|&parameter| parameter == text)?;
            Some(arguments.get(index).map_or(&[][..], Vec::as_slice))
        };
        let own = |text: &'a str| Traced {
            text: text.into(),
            by_project: definition.in_project,
            ..Traced::default()
        };
        let body =
            without_options(&definition.body, argument("__VA_ARGS__").is_some_and(|rest| !rest.is_empty()));
        let mut expanded: HashMap<&str, Vec<Traced>> = HashMap::new();
        let mut output: Vec<Traced> = Vec::new();
        let mut left_is_empty = false;
        for (index, &text) in body.iter().enumerate() {
            let before = index.checked_sub(1).map(|before| body[before]);
            if text == "##" || (text == "#" && definition.parameters.is_some()) {
                continue;
            }
            let mut part = match argument(text) {
                None => vec![own(text)],
                Some(tokens) if before == Some("#") => {
                    // The text of an assertion only shows once it has failed.
                    if name != "assert" {
                        self.quoted.extend(tokens.iter().filter_map(|token| token.spelled));
                    }
                    vec![own("\"\"")]
                }
                Some(tokens) if before == Some("##") || body.get(index + 1) == Some(&"##") => tokens.to_vec(),
                Some(tokens) => {
                    expanded.entry(text).or_insert_with(|| self.expand(tokens.to_vec(), depth + 1)).clone()
                }
            };
            let pastes = before == Some("##") && !left_is_empty;
            left_is_empty = part.is_empty() && !pastes;
            match output.last_mut().filter(|_| pastes) {
                Some(left) if left.text == "," && part.is_empty() => drop(output.pop()),
                Some(left) if left.text != "," && !part.is_empty() => {
                    let right = part.remove(0);
                    self.quoted.extend(left.spelled.into_iter().chain(right.spelled));
                    *left = Traced { text: format!("{}{}", left.text, right.text).into(), ..own("") };
                }
                _ => {}
            }
            self.made += part.len();
            if self.made > MAX_TOKENS {
                return Vec::new();
            }
            output.append(&mut part);
        }
        output
    }
}

/// A body with each `__VA_OPT__(...)` replaced by its contents, or by nothing.
fn without_options<'a>(mut body: &[&'a str], keep: bool) -> Vec<&'a str> {
    let mut result = Vec::new();
    while let Some(at) = body.iter().position(|&text| text == "__VA_OPT__") {
        let Some(length @ 2..) = lexer::group_length(body[at + 1..].iter().copied()) else { break };
        result.extend(&body[..at]);
        result.extend(if keep { &body[at + 2..at + length] } else { &[] });
        body = &body[at + 1 + length..];
    }
    result.extend(body);
    result
}
