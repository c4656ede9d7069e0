use crate::harness::Project;

const AGES: &str = "def is_adult(age: int) -> bool:\n    return bool('😀') and age >= 18\n\ndef warm(cache):\n    cache.clear()\n\n\
    def is_large(size: int) -> bool:\n    return size > 9\n";
const TESTS: &str = "import ages\ndef test_all():\n    ages.warm({})\n    assert ages.is_adult(30) and not ages.is_adult(5)\n    \
    assert ages.is_large(30) and not ages.is_large(5)\n";
const SETTINGS: &str = "[tool.pytest.ini_options]\npythonpath = ['my code é']\n[tool.mutascope]\noperators = ['body', 'boundary']\n";

#[test]
fn an_lsp_client_sees_survivors_acts_on_them_and_follows_watch() {
    let ages = AGES.replace('\n', "\r\n");
    let files = [("my code é/ages.py", &*ages), ("tests/test_ages.py", TESTS), ("pyproject.toml", SETTINGS)];
    let project = Project::with(&files).needing(&["pytest", "pygls>=2,<3"]);
    project.shell(&format!("python '{}/../../tests/editor.py'", env!("CARGO_MANIFEST_DIR")));
}
