//! What must hold for any program, tried on random ones.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::{module, mutants, mutated, selection};
use crate::Source;

const EVERYTHING: &str = "extreme,classic,noisy";
const ATOMS: &[&str] =
    &["a", "é", "1", "0.5", "True", "None", "'é'", "b'x'", "f'{a + 1!r:>{b}} {a * 2 = }'", "t'{a - 1} x'"];
const EXPRESSIONS: &[&str] = &[
    "(§ + §)",
    "a * §",
    "a ** §",
    "(§ & § | §)",
    "(§ < § <= §)",
    "(§ is not §)",
    "(§ not in §)",
    "(§ and § or §)",
    "(not §)",
    "(-§)",
    "(§ if § else §)",
    "f(§, *§, k=§)",
    "max(§ for a in § if §)",
    "a[§:§, ::§]",
    "{§: §}",
    "(lambda a=§: §)",
    "(a := §)",
    "(yield §)",
    "(await f(§))",
    "(§ # note\n == §)",
];
const STATEMENTS: &[&str] = &[
    "a = §",
    "a.b += §; f(§)",
    "return §",
    "return §, *§",
    "return",
    "raise E(§) from a",
    "assert §, §",
    "a: int = §",
    "type A[T = int] = T",
    "if §: f(§)\nelif §:\n¶\nelse: return(§)",
    "while §:\n¶\n\tbreak",
    "async for a in §:\n¶",
    "with § as a, §:\n¶",
    "try:\n¶\nexcept* E:\n¶",
    "try:\n¶\nexcept A, B:\n¶\nexcept:\n¶",
    "match §:\n\tcase [1, 'a', True] | {-1: _}: pass\n\tcase a if §: pass",
    "@d(§)\ndef g[T](a=§, /, *b: int) -> T:\n\t'Doc.'\n¶",
    "class C(B, k=§):\n¶",
];

/// Fills each `§` with an expression and each `¶` with an indented statement, as the choices say.
fn fill(template: &str, depth: usize, choices: &mut impl Iterator<Item = usize>) -> String {
    let mut text = String::new();
    for letter in template.chars() {
        let mut pick = |forms: &[&str]| {
            let form = forms[choices.next().unwrap_or(0) % forms.len()];
            fill(form, depth + 1, choices)
        };
        match letter {
            '§' if depth > 2 => text += &pick(ATOMS),
            '§' => text += &pick(EXPRESSIONS),
            '¶' => {
                text += &format!(
                    "\t{}",
                    pick(if depth > 1 { &STATEMENTS[..9] } else { STATEMENTS }).replace('\n', "\n\t")
                )
            }
            _ => text.push(letter),
        }
    }
    text
}

fn programs() -> impl Strategy<Value = String> {
    prop::collection::vec(0..1000_usize, 200)
        .prop_map(|choices| fill("async def f():\n¶\n¶\nX = §\n", 0, &mut choices.into_iter()))
}

fn saved_as(text: &str, style: &str) -> Vec<u8> {
    match style {
        "crlf and bom" => format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes(),
        "latin-1" => {
            encoding_rs::mem::encode_latin1_lossy(&format!("# coding: latin-1\n{text}")).into_owned()
        }
        _ => text.replace('\t', "    ").into_bytes(),
    }
}

fn assert_parses(text: &str) {
    let parsed = ruff_python_parser::parse_module(text);
    assert!(parsed.is_ok(), "{:?} in\n{text}", parsed.err());
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn every_mutant_and_the_probes_apply_to_the_bytes_on_disk_and_parse(text in programs(), style in select(&["crlf and bom", "latin-1", "spaces"][..])) {
        let module = module(&saved_as(&text, style), &selection(EVERYTHING));
        for (mutant, site) in module.mutants(|_| false) {
            let result = mutated(&module, &mutant);
            prop_assert_ne!(&result, &module.source.text);
            prop_assert_eq!(result.as_bytes(), model::splice(module.source.text.as_bytes(), &site.edits, |text| text.into()));
            assert_parses(&result);
            assert_parses(&module.units[site.unit].text(&module.source, &site.edits));
        }
        assert_parses(&Source::decode("m.py", module.probes.instrument(&module.source, 0).0).unwrap().text);
    }

    #[test]
    fn ids_are_unique_and_survive_edits_elsewhere_and_other_ways_of_saving(text in programs(), other in programs(), style in select(&["crlf and bom", "latin-1", "spaces"][..])) {
        let ids = |bytes: &[u8]| Vec::from_iter(mutants(&module(bytes, &selection(EVERYTHING))).into_iter().map(|it| it.id));
        let before = ids(text.as_bytes());
        prop_assert_eq!(before.len(), std::collections::HashSet::<&String>::from_iter(&before).len());
        let above = other.replace("async def f", "async def above");
        let after = ids(&saved_as(&format!("{}\n{text}", above.rsplit_once("X = ").unwrap().0), style));
        prop_assert!(after.ends_with(&before));
    }
}
