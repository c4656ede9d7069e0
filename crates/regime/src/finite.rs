use std::collections::BTreeSet;

use model::Result;
use serde_json::json;

use crate::answer::{Answer, Counterexample, verify};
use crate::question::{Finite, Operator};

/// A value of `operator`'s footprint that is not in `target`'s.
fn outside(operator: &Operator, target: &Operator) -> Option<usize> {
    operator.moves.keys().copied().find(|value| !target.moves.contains_key(value))
}

/// The values that a target moves, and that no footprint inside its own has.
fn gaps(regime: &[Operator], target: &Operator) -> Vec<usize> {
    let inside = regime.iter().filter(|operator| outside(operator, target).is_none());
    let covered: BTreeSet<&usize> = inside.flat_map(|operator| operator.moves.keys()).collect();
    target.moves.keys().filter(|value| !covered.contains(value)).copied().collect()
}

pub(crate) fn decide(question: &Finite) -> Result<Answer> {
    let Finite { values, regime, target, .. } = question;
    let gaps: Vec<(&Operator, usize)> =
        target.iter().flat_map(|it| gaps(regime, it).into_iter().map(move |gap| (it, gap))).collect();
    let shown =
        |places: BTreeSet<usize>| Vec::from_iter(places.into_iter().map(|place| json!(values[place])));
    let mut counterexample = None;
    if let Some(&(target, value)) = gaps.first() {
        let movers = regime.iter().filter(|operator| operator.moves.contains_key(&value));
        let suite: BTreeSet<usize> = movers.filter_map(|operator| outside(operator, target)).collect();
        let moves = |operator: &Operator| {
            suite.iter().chain([&value]).map(|it| operator.moves.contains_key(it)).collect()
        };
        verify(regime.iter().map(moves), moves(target))?;
        counterexample = Some(Counterexample::new(target.name.clone(), json!(values[value]), shown(suite)));
    }
    Ok(Answer::new(counterexample, shown(gaps.into_iter().map(|(_, value)| value).collect()), false))
}

#[cfg(test)]
mod tests {
    use crate::{Question, decide};

    /// Straight from the definition, over every reachable set and every suite; sets are bits.
    fn is_sufficient(size: usize, regime: &[Vec<usize>], target: &[Vec<usize>], oracle: &[usize]) -> bool {
        let footprint = |map: &Vec<usize>| {
            (0..size).filter(|&it| oracle[map[it]] != oracle[it]).fold(0, |set, it| set | 1 << it)
        };
        let has_full_score = |maps: &[Vec<usize>], reachable: u32, suite: u32| {
            maps.iter().map(footprint).all(|moved: u32| moved & reachable == 0 || moved & suite != 0)
        };
        let mut cases =
            (0..1 << size).flat_map(|reachable| (0..1 << size).map(move |it| (reachable, it & reachable)));
        cases.all(|(reachable, suite)| {
            !has_full_score(regime, reachable, suite) || has_full_score(target, reachable, suite)
        })
    }

    #[test]
    fn the_answer_is_the_definitions_on_up_to_four_values_with_and_without_an_oracle() {
        let mut chance = fastrand::Rng::with_seed(7);
        let mut answers = [0, 0];
        for _ in 0..3000 {
            let size = chance.usize(1..=4);
            let has_oracle = chance.bool();
            let oracle: Vec<usize> =
                (0..size).map(|it| if has_oracle { chance.usize(..3) } else { it }).collect();
            let every_map = (0..size.pow(size as u32))
                .map(|code| (0..size).map(|it| code / size.pow(it as u32) % size).collect());
            let every_map: Vec<Vec<usize>> = every_map.collect();
            let table = |map: &[usize]| {
                Vec::from_iter(map.iter().enumerate().map(|(from, to)| format!("{from} = {to}")))
            };
            let mut operators = |title: &str| {
                let (mut text, mut maps) = (format!("[{title}]\n"), Vec::new());
                for name in 0..chance.usize(..5) {
                    let to = chance.usize(..size);
                    let map: Vec<usize> =
                        (0..size).map(|it| if chance.bool() { it } else { chance.usize(..size) }).collect();
                    let (map, form) = match chance.u8(..3) {
                        0 => (vec![to; size], format!("constant = {to}")),
                        1 if !has_oracle => (
                            map.clone(),
                            format!("moves = {:?}", Vec::from_iter((0..size).filter(|&it| map[it] != it))),
                        ),
                        _ => (map.clone(), format!("map = {{ {} }}", table(&map).join(", "))),
                    };
                    text += &format!("p{name} = {{ {form} }}\n");
                    maps.push(map);
                }
                if chance.u8(..8) == 0 {
                    text += "guards = true\n";
                    maps.extend(
                        every_map
                            .iter()
                            .filter(|map| (0..size).filter(|&it| map[it] != it).count() == 1)
                            .cloned(),
                    );
                }
                (text, maps)
            };
            let (regime, target) = (operators("regime"), operators("target"));
            let target = if chance.bool() { target } else { (String::new(), every_map) };
            let seen =
                if has_oracle { format!("[oracle]\n{}", table(&oracle).join("\n")) } else { String::new() };
            let text = format!("values = {:?}\n{}{}{seen}", Vec::from_iter(0..size), regime.0, target.0);
            let answer = decide(&Question::parse(&text).unwrap()).unwrap();
            assert_eq!(answer.sufficient, is_sufficient(size, &regime.1, &target.1, &oracle), "{text}");
            answers[usize::from(answer.sufficient)] += 1;
        }
        assert!(answers.iter().all(|&count| count > 500), "{answers:?}");
    }
}
