use std::fs;

use model::{Error, Result};
use regime::{MAX_FILE_BYTES, Question};

use crate::arguments::Regime;
use crate::output;

pub fn regime(arguments: &Regime) -> Result<bool> {
    arguments.output.check()?;
    let name = arguments.file.display();
    let unreadable = |error| Error::Usage(format!("cannot read {name}: {error}; name a TOML file in UTF-8"));
    if fs::metadata(&arguments.file).map_err(unreadable)?.len() > MAX_FILE_BYTES {
        return Err(Error::Usage(format!(
            "{name} is larger than the limit of {} MiB; split it",
            MAX_FILE_BYTES >> 20
        )));
    }
    if let Some(folder) =
        arguments.project.as_ref().filter(|it| fs::read_dir(it).is_ok_and(|mut it| it.next().is_some()))
    {
        return Err(Error::Usage(format!("{} is not empty; give --project a new folder", folder.display())));
    }
    let question = Question::parse(&fs::read_to_string(&arguments.file).map_err(unreadable)?);
    let question = question.map_err(|error| Error::Usage(format!("{name}: {error}")))?;
    let answer = regime::decide(&question)?;
    if let Some((folder, counterexample)) = arguments.project.as_ref().zip(answer.counterexample.as_ref()) {
        fs::create_dir_all(folder)
            .map_err(|error| Error::Usage(format!("cannot make {}: {error}", folder.display())))?;
        for (file, text) in regime::demonstration(&question, counterexample) {
            output::write(&folder.join(file), text.as_bytes())?;
        }
    }
    arguments.output.give(report::printable(&answer.text()).as_bytes(), &answer).map(|()| answer.sufficient)
}
