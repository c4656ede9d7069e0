use std::io::{BufRead, BufReader};
use std::sync::mpsc;
use std::time::Duration;

use crate::harness::shop;

#[test]
fn watch_judges_what_each_edit_touches_and_outlives_one_that_does_not_parse() {
    let project = shop();
    let ((reader, writer), (sender, lines)) = (std::io::pipe().unwrap(), mpsc::channel());
    let mut watch =
        project.command(&["watch"]).stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
    std::thread::spawn(move || {
        BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
    });
    let round = || {
        let said = std::iter::from_fn(|| lines.recv_timeout(Duration::from_secs(120)).ok());
        Vec::from_iter(said.take_while(|it| !it.starts_with("Watching"))).join("\n")
    };
    let first = round();
    project.edit("prices.py", "age >= 18", "age >= 21");
    let edited = round();
    project.write("conftest.py", "def (");
    let broken = round();
    project.shell("sed -i.old~ 's/is_adult(30)/is_adult(21)/' test_prices.py && rm conftest.py");
    let strengthened = round();
    system::ask_to_end(watch.id());
    assert_eq!(watch.wait().unwrap().code(), Some(130));
    assert!(first.contains("Judged 0 mutants"), "{first}");
    assert!(
        edited.contains("Likely to survive: prices.py:22  `>=` → `>`") && !edited.contains("capped"),
        "{edited}"
    );
    assert!(broken.contains("error: "), "{broken}");
    assert!(strengthened.contains("the tests miss 0."), "{strengthened}");
}
