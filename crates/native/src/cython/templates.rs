//! Cython that a build makes from Tempita's templates.

use std::collections::HashMap;

use languages::Source;
use languages::template::{Expansion, tempita};
use model::{Language, Result, generated_from};

use crate::stage::Stage;
use crate::stored;
use crate::woven::files_in;

/// By template. An error is the reason for leaving it out.
type Expansions = HashMap<String, std::result::Result<Expansion, String>>;

/// Those of the copy, as they are now.
pub fn expand(stage: &Stage) -> Result<Expansions> {
    let (mut expansions, mut templates, mut texts) = (Expansions::new(), Vec::new(), Vec::new());
    for file in files_in(Language::Cython, &stage.request.files).filter(|it| generated_from(it).is_some()) {
        match Source::read(&stage.copy, file).and_then(|it| Ok((tempita::marked(&it)?, it))) {
            Ok((text, template)) => {
                texts.push(text);
                templates.push(template);
            }
            Err(reason) => drop(expansions.insert(file.clone(), Err(reason))),
        }
    }
    if templates.is_empty() {
        return Ok(expansions);
    }
    stage.environment.require(&["cython"])?;
    let order = stage.kept_folder("cython")?.join("templates.json");
    stored::save(&order, &texts)?;
    let mut command = stage.environment.driver("expand");
    command.arg(order);
    let said = stage.run(command)?.output;
    let mut outputs =
        stage.environment.answer::<Vec<std::result::Result<String, String>>>().into_iter().flatten();
    for template in templates {
        let (file, output) = (template.file.clone(), outputs.next().unwrap_or_else(|| Err(said.clone())));
        let output =
            output.map_err(|error| format!("Tempita can't expand it with no values from the build: {error}"));
        expansions.insert(file, output.map(|it| tempita::expansion(template, &it)));
    }
    Ok(expansions)
}
