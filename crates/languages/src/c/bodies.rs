//! `body`: the bodies that take the place of a function's own, by its return type.

use super::types::Shape;

/// What is known of a function when its bodies are chosen.
pub struct Signature<'a> {
    pub shape: Shape,
    /// The return type, as it can be written in the body.
    pub spelled: &'a str,
    /// Values of that type which are in reach: `*this`, and parameters.
    pub at_hand: Vec<String>,
    pub cpp: bool,
    pub has_none: bool,
    pub is_template: bool,
    /// Whether one unit may compile it as C, and another as C++.
    pub may_be_in_both: bool,
}

pub struct Tier {
    pub bodies: Vec<String>,
    /// Tried only once a better one fails. One that only another unit may need is not held, since a switch
    /// works only if every unit has it.
    pub held: bool,
}

/// Stands for the function's own body, in one that needs it only for its type.
pub const ORIGINAL: &str = "…";
pub const ALWAYS_RAISES: &str = "return NULL;";

/// Tiers of bodies, best first. The first whose bodies all compile is used.
pub fn tiers(signature: &Signature) -> Vec<Tier> {
    let Signature { shape, spelled, is_template, may_be_in_both, .. } = signature;
    let mut wanted_elsewhere = Vec::new();
    // A template is given other types in other units, and `{}` does not fit all that `T()` does.
    if *is_template && matches!(shape, Shape::Dependent | Shape::Value) {
        wanted_elsewhere.push(returning(vec!["{}".into()]));
        let is_one_name =
            !spelled.trim_start_matches("typename ").split('<').take(1).any(|it| it.contains(' '));
        wanted_elsewhere.extend(is_one_name.then(|| returning(vec![format!("{spelled}()")])));
    }
    let mut all = in_one_language(signature);
    if *may_be_in_both {
        let for_both = match shape {
            Shape::Enum => returning((0..2).map(|value| format!("({spelled}){value}")).collect()),
            _ => returning(values(&Shape::Value, spelled, false)),
        };
        wanted_elsewhere.extend(matches!(shape, Shape::Enum | Shape::Value).then(|| for_both.clone()));
        all.extend((!matches!(shape, Shape::Void | Shape::ObjectPointer)).then_some(for_both));
    }
    let mut tiers: Vec<Tier> = Vec::new();
    for bodies in all {
        if tiers.iter().all(|it| it.bodies != bodies) {
            tiers.push(Tier { held: !tiers.is_empty() && !wanted_elsewhere.contains(&bodies), bodies });
        }
    }
    tiers
}

fn returning(values: Vec<String>) -> Vec<String> {
    values.iter().map(|value| format!("return {value};")).collect()
}

fn in_one_language(signature: &Signature) -> Vec<Vec<String>> {
    let Signature { shape, spelled, at_hand, cpp, has_none, .. } = signature;
    let mut tiers: Vec<Vec<String>> = match shape {
        Shape::Void => return vec![vec![String::new()]],
        Shape::ObjectPointer if *has_none => {
            return vec![vec![ALWAYS_RAISES.into(), "Py_RETURN_NONE;".into()]];
        }
        Shape::Deduced | Shape::Reference(_, _) if spelled.contains("auto") => return guesses(shape),
        Shape::Reference(inner, inner_type) => {
            let holder = |value: &String| {
                let start = if value == "{}" { "{}".into() } else { format!(" = {value}") };
                let given = if spelled.ends_with("&&") {
                    format!("static_cast<{spelled}>(mutant)")
                } else {
                    "mutant".into()
                };
                format!("static {inner_type} mutant{start}; return {given};")
            };
            // A method that returns its own object is emptied by returning it, not by making another.
            let own =
                at_hand.iter().filter(|value| *value == "*this").map(|_| returning(vec!["*this".into()]));
            own.chain([values(inner, inner_type, true).iter().map(holder).collect()]).collect()
        }
        Shape::Dependent => {
            [Shape::Integer, Shape::Value].map(|shape| returning(values(&shape, spelled, true))).into()
        }
        _ => vec![returning(values(shape, spelled, *cpp))],
    };
    if *cpp && !matches!(shape, Shape::Reference(..)) {
        let arguments = ["", "0", "{}, {}", "{}, {}, {}", "{}"];
        tiers.extend(arguments.map(|arguments| returning(vec![format!("{spelled}({arguments})")])));
    }
    tiers.extend(at_hand.iter().filter(|_| *cpp).map(|value| returning(vec![value.clone()])));
    if !cpp {
        tiers.push(returning(vec![format!("({spelled}){{0}}")]));
    }
    tiers
}

fn values(shape: &Shape, spelled: &str, cpp: bool) -> Vec<String> {
    let these = |values: &[&str]| values.iter().map(|&value| value.to_owned()).collect();
    match shape {
        Shape::Bool => these(&["false", "true"]),
        Shape::Enum if cpp => (0..2).map(|value| format!("static_cast<{spelled}>({value})")).collect(),
        Shape::Integer | Shape::Enum => these(&["0", "1"]),
        Shape::Float => these(&["0.0", "1.0"]),
        Shape::Char => these(&["'\\0'", "'A'"]),
        Shape::Text => these(&["\"\"", "\"A\""]),
        Shape::BoundText => ["", "A"].map(|text| format!("{spelled}(\"{text}\")")).into(),
        Shape::Bound(namespace) => vec![format!("{namespace}::none()")],
        Shape::Pointer | Shape::ObjectPointer => these(&["NULL"]),
        Shape::Optional(inner, inner_type) => {
            let some = values(inner, inner_type, cpp).into_iter();
            let some = some.map(|value| if value == "{}" { format!("{inner_type}()") } else { value });
            std::iter::once("{}".into()).chain(some).collect()
        }
        _ if cpp => these(&["{}"]),
        _ => vec![format!("({spelled}){{0}}")],
    }
}

/// A guess stands beside the function's own `return`, so it compiles only if it has the very same type.
fn guesses(shape: &Shape) -> Vec<Vec<String>> {
    let original = format!("auto original = [&] {{ {ORIGINAL} }};");
    if *shape != Shape::Deduced {
        return vec![vec![format!("{original} static decltype(original()) mutant{{}}; return (mutant);")]];
    }
    let pairs = [
        ["false", "true"],
        ["0", "1"],
        ["0U", "1U"],
        ["0L", "1L"],
        ["0UL", "1UL"],
        ["0LL", "1LL"],
        ["0.0", "1.0"],
        ["0.0f", "1.0f"],
        ["'\\0'", "'A'"],
        ["\"\"", "\"A\""],
        ["std::string()", "std::string(\"A\")"],
    ];
    let constants = pairs.into_iter().map(|pair| pair.map(|value| format!("return {value};")).into());
    constants.chain([vec![format!("{original} return decltype(original())();")]]).collect()
}

/// Whether a body's tokens are nothing, or only return a literal. `(void)unused;` counts as nothing.
pub fn is_trivial(mut body: &[&str]) -> bool {
    use super::lexer::{is_name, is_number, is_quoted};
    loop {
        body = match body {
            [";", rest @ ..] => rest,
            ["(", "void", ")", name, ";", rest @ ..] | ["(", "void", ")", "(", name, ")", ";", rest @ ..]
                if is_name(name) =>
            {
                rest
            }
            [] | ["Py_RETURN_NONE" | "Py_RETURN_TRUE" | "Py_RETURN_FALSE", ";"] => return true,
            ["return", value @ .., ";"] => {
                let value: Vec<&str> =
                    value.iter().copied().filter(|text| !matches!(*text, "(" | ")")).collect();
                return match value[..] {
                    ["{", "}"] | ["true" | "false" | "NULL" | "nullptr"] => true,
                    [number] | ["-" | "+", number] if is_number(number) => true,
                    _ => value.iter().all(|text| is_quoted(text)),
                };
            }
            _ => return false,
        };
    }
}
