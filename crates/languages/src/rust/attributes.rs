use std::sync::LazyLock;

use regex::Regex;
use tree_sitter::Node;

use super::syntax::{Text, compact, parts};

/// `cfg(test)`, an `all` that holds `test`, and the attributes that make a test.
static TEST_ONLY: LazyLock<Regex> = LazyLock::new(|| {
    let flat = r"(?:[^(),]+(?:\([^()]*\))?,)*";
    Regex::new(&format!(r"^(?:cfg\((?:test|all\({flat}test[,)].*)\)$|(?:\w+::)*(?:test|bench)(?:$|\())"))
        .expect("the pattern is valid")
});

/// The attributes of one item, statement, arm or field: each one's text inside its square brackets.
#[derive(Debug, Default)]
pub struct Attributes<'a>(Vec<&'a str>);

impl<'a> Attributes<'a> {
    /// Pairs each child of `node` with the attributes that stand before it, or at its own start.
    pub fn of_parts<'tree>(text: Text<'a>, node: Node<'tree>) -> Vec<(Node<'tree>, Self)> {
        let mut pending = Self::default();
        let mut paired = Vec::new();
        for part in parts(node) {
            match part.kind() {
                "attribute_item" => pending.add(text, part),
                "inner_attribute_item" => {}
                kind => {
                    if matches!(kind, "match_arm" | "field_initializer") {
                        let own = parts(part).into_iter().filter(|own| own.kind() == "attribute_item");
                        own.for_each(|own| pending.add(text, own));
                    }
                    if let Some(body) = part.child_by_field_name("body") {
                        pending.0.extend(Self::inner(text, body).0);
                    }
                    paired.push((part, std::mem::take(&mut pending)));
                }
            }
        }
        paired
    }

    pub fn inner(text: Text<'a>, node: Node) -> Self {
        let mut found = Self::default();
        for part in parts(node).into_iter().take_while(|part| part.kind() == "inner_attribute_item") {
            found.add(text, part);
        }
        found
    }

    fn add(&mut self, text: Text<'a>, item: Node) {
        self.0.extend(parts(item).first().map(|&attribute| text.of(attribute)));
    }

    pub fn is_test_only(&self) -> bool {
        self.0.iter().any(|attribute| TEST_ONLY.is_match(&compact(attribute)))
    }

    /// The `cfg` attributes, ready to be put before another item.
    pub fn conditions(&self) -> String {
        let conditions = self.0.iter().filter(|attribute| compact(attribute).starts_with("cfg("));
        conditions.map(|attribute| format!("#[{attribute}] ")).collect()
    }

    pub fn derives_default(&self) -> bool {
        self.0.iter().any(|attribute| {
            attribute.starts_with("derive")
                && attribute.split(|c: char| !c.is_alphanumeric()).any(|word| word == "Default")
        })
    }

    /// The file that `#[path = "…"]` names.
    pub fn path(&self) -> Option<&'a str> {
        self.0.iter().find(|attribute| compact(attribute).starts_with("path="))?.split('"').nth(1)
    }

    /// Whether something other than a call by name may run the function: an export, or a macro of PyO3's.
    pub fn may_export(&self) -> bool {
        const INERT: [&str; 9] =
            ["cfg", "inline", "allow", "expect", "doc", "must_use", "cold", "track_caller", "deprecated"];
        self.0.iter().any(|attribute| !INERT.iter().any(|inert| attribute.starts_with(inert)))
    }
}
