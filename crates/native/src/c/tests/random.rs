use super::bench::Bench;

const PRELUDE: &str = "int printf(const char *, ...);
#define TWICE(x) ((x) + (x))
#define LOOSE(x) x + 1u
#define EITHER b || c
#define NOTE(x) (printf(\"<%u>\", (unsigned)(x)), (x))
typedef unsigned char byte;
";

/// Unsigned, and with no division or shift, so that no mutant has undefined behaviour.
fn expression(random: &mut fastrand::Rng, depth: u32) -> String {
    if depth == 0 {
        return random.choice(["a", "b", "c", "(a)", "3u", "0x0Fu", "(byte)-a", "EITHER"]).unwrap().into();
    }
    let [left, right] = [(); 2].map(|()| {
        let depth = random.u32(..depth);
        expression(random, depth)
    });
    match random.u32(..12) {
        0 => format!("TWICE({left} & {right})"),
        1 => format!("LOOSE({left} - {right})"),
        2 => format!("!({left}) + {right}"),
        3 => format!("(NOTE({left}) && NOTE({right}))"),
        4 => format!("({left} ? {right} : 2u)"),
        _ => {
            let operators = ["+", "-", "<", ">=", "==", "!=", "&&", "||", "&&", "||", "&", "|", "^"];
            format!("{left} {} {right}", random.choice(operators).unwrap())
        }
    }
}

#[test]
fn a_switched_mutant_of_a_random_expression_computes_what_its_edit_computes() {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut functions, mut calls) = (String::new(), String::new());
    for number in 0..20 {
        let value = expression(&mut random, 4);
        functions +=
            &format!("unsigned f{number}(unsigned a, unsigned b, unsigned c) {{ return {value}; }}\n");
        calls += &format!("printf(\"%u \", f{number}(i % 4, i / 4 % 4, i / 16));\n");
    }
    let program =
        format!("{PRELUDE}{functions}int main(void) {{ for (int i = 0; i < 64; i++) {{ {calls} }} }}\n");
    let checked = Bench::new("random.c", program.as_bytes(), "gcc", "classic").check_against_edits();
    assert!(checked > 60, "only {checked} mutants");
}
