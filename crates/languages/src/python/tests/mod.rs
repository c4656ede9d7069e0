mod examples;
mod noise;
mod properties;

use model::{Mutant, Selection};

use super::{Module, analyse};
use crate::{Source, catalog};

fn selection(operators: &str) -> Selection {
    catalog::select(&Vec::from_iter(operators.split(',').map(String::from)), &[]).unwrap()
}

fn module(bytes: &[u8], selection: &Selection) -> Module {
    analyse(Source::decode("m.py", bytes.to_vec()).unwrap(), selection).unwrap()
}

fn mutants(module: &Module) -> Vec<Mutant> {
    module.mutants(|_| false).into_iter().map(|(mutant, _)| mutant).collect()
}

fn mutated(module: &Module, mutant: &Mutant) -> String {
    Source::decode("m.py", module.source.apply(&mutant.edits)).unwrap().text
}
