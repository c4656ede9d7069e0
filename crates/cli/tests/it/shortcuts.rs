use model::Verdict;

use crate::harness::{PADDING, Project, shop, verdicts};

#[test]
fn verdicts_are_the_same_with_every_shortcut_off() {
    let project = shop();
    assert_eq!(verdicts(&project.run(&[])), verdicts(&project.run(&["--no-shortcuts"])));
}

#[test]
fn a_slow_session_fixture_is_shared_but_its_own_code_and_its_state_still_kill() {
    let source = "def size():\n    return 2 + 1\ndef push(rows, n):\n    rows.append(n + 1)\ndef last(rows):\n    return rows[-1] * 1\n";
    let fixture = "import time, pytest, table\n@pytest.fixture(scope='session')\ndef rows():\n    time.sleep(0.15)\n    rows = [0] * table.size()\n    yield rows\n    assert 7 not in rows\n";
    let tests = "import table\ndef test_size(rows):\n    assert len(rows) == 3\ndef test_push(rows):\n    table.push(rows, 5)\n    table.push(rows, 1)\ndef test_later(rows):\n    assert table.last(rows) > 0\n";
    let project =
        Project::with(&[("table.py", source), ("conftest.py", fixture), ("test_table.py", tests), PADDING]);
    let run = project.run(&["--operators", "arithmetic,number"]);
    for (line, becomes, verdict) in [
        (2, "return 2 - 1", Verdict::Killed),
        (4, "rows.append(n - 1)", Verdict::Killed),
        (4, "rows.append(n + 2)", Verdict::Killed),
        (6, "return rows[-1] * 2", Verdict::Survived),
    ] {
        assert_eq!(project.verdict(&run, "table.py", line, becomes), verdict, "{becomes}");
    }
}
