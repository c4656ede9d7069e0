use model::{Class, Run, Tag};

use crate::words::{counted, printable, short_id};

pub fn listing(run: &Run) -> String {
    let mut text = String::new();
    for mutant in &run.mutants {
        let (id, function) = (short_id(&mutant.id), mutant.function.as_deref().unwrap_or("-"));
        text += &format!(
            "{id}  {}:{}  {function}  {}  {}\n",
            mutant.file, mutant.line, mutant.operator, mutant.description
        );
    }
    for function in &run.functions {
        let marks = [
            (function.class == Some(Class::Trivial), "trivial"),
            (function.tags.contains(&Tag::Unreferenced), "nothing refers to it"),
        ];
        for (_, mark) in marks.iter().filter(|(applies, _)| *applies) {
            text += &format!(
                "{}  {}:{}  {}  {mark}\n",
                short_id(&function.id),
                function.file,
                function.line,
                function.name
            );
        }
    }
    text += &format!(
        "{} in {}.\n",
        counted(run.mutants.len(), "mutant"),
        counted(run.functions.len(), "function")
    );
    text += &crate::summary::left_out(run);
    printable(&run.notes.iter().fold(text, |text, note| text + note + "\n"))
}
