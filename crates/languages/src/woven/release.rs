/// Whether calls to these functions free memory, and do nothing else.
pub fn only_releases<'a>(called: impl IntoIterator<Item = &'a str>) -> bool {
    const ENDINGS: [&str; 9] = [
        "free",
        "dealloc",
        "decref",
        "py_clear",
        "buffer_release",
        "drop",
        "drop_in_place",
        "from_raw",
        "from_raw_parts",
    ];
    let releases =
        |name: &str| name == "del" || ENDINGS.iter().any(|ending| name.to_lowercase().ends_with(ending));
    let mut called =
        called.into_iter().filter(|&name| !matches!(name, "is_null" | "cast" | "as_ptr")).peekable();
    called.peek().is_some() && called.all(releases)
}
