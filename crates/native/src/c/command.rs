//! The command line of gcc or clang, taken apart.

use std::path::{Path, PathBuf};

const SOURCE_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "cp", "C", "CPP"];
/// With one of these, the command makes no object.
const OTHER_JOBS: &[&str] = &["-E", "-S", "-M", "-MM", "-fsyntax-only", "-###"];
const TAKE_A_VALUE: &[&str] = &[
    "-o",
    "-x",
    "-I",
    "-D",
    "-U",
    "-L",
    "-l",
    "-B",
    "-F",
    "-T",
    "-u",
    "-z",
    "-MF",
    "-MT",
    "-MQ",
    "-MJ",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-iprefix",
    "-isysroot",
    "-include-pch",
    "--sysroot",
    "--param",
    "-arch",
    "-target",
    "-framework",
    "-undefined",
    "-install_name",
    "-mllvm",
    "-Xclang",
    "-Xlinker",
    "-Xassembler",
    "-Xpreprocessor",
];
/// Starts of the options that have done their work once a file is preprocessed.
const FOR_PREPROCESSOR: &[&str] = &[
    "-I",
    "-D",
    "-U",
    "-include",
    "-imacros",
    "-isystem",
    "-iquote",
    "-idirafter",
    "-Wp,",
    "-Xpreprocessor",
    "-finput-charset",
];
const FOR_LINKER: &[&str] =
    &["-l", "-L", "-Wl,", "-Xlinker", "-shared", "-bundle", "-framework", "-undefined"];
/// These hide errors, or make errors of what `-w` would pass.
const STRICT: &[&str] =
    &["-pedantic", "-Wfatal-errors", "-fmax-errors", "-ferror-limit", "-Werror", "-fdiagnostics-"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Role {
    Source,
    Output,
    Language,
    /// Asks for a file that lists the headers.
    Dependencies,
    Preprocessor,
    Linker,
    Compiler,
}

#[derive(Debug)]
struct Argument {
    role: Role,
    words: Vec<String>,
}

#[derive(Debug)]
pub struct CommandLine {
    arguments: Vec<Argument>,
    pub links: bool,
}

/// With the words of each `@FILE` in its place.
pub fn with_response_files(words: &[String]) -> Option<Vec<String>> {
    let mut expanded = Vec::new();
    for word in words {
        match word.strip_prefix('@').and_then(|file| std::fs::read_to_string(file).ok()) {
            Some(text) => expanded.extend(shlex::split(&text)?),
            None => expanded.push(word.clone()),
        }
    }
    Some(expanded)
}

/// For a compiler that reports every error and no warning.
pub fn lenient(mut words: Vec<String>) -> Vec<String> {
    words.retain(|word| !STRICT.iter().any(|start| word.starts_with(start)));
    words.extend(["-w", "-g0"].map(String::from));
    words
}

/// The words that are neither options nor their values, in any language.
pub fn inputs(words: &[String]) -> Vec<&String> {
    let is_a_value = |at: usize| at > 0 && TAKE_A_VALUE.contains(&words[at - 1].as_str());
    words
        .iter()
        .enumerate()
        .filter(|(at, it)| !it.starts_with('-') && !is_a_value(*at))
        .map(|it| it.1)
        .collect()
}

impl CommandLine {
    /// `None` for a command that compiles no C or C++ file to an object.
    pub fn parse(words: &[String]) -> Option<Self> {
        let (mut words, mut line) =
            (with_response_files(words)?.into_iter(), Self { arguments: Vec::new(), links: true });
        let mut language = String::from("none");
        while let Some(first) = words.next() {
            let mut taken = vec![first.clone()];
            if TAKE_A_VALUE.contains(&first.as_str()) {
                taken.push(words.next()?);
            }
            let starts = |any: &[&str]| any.iter().any(|start| first.starts_with(start));
            let role = match first.as_str() {
                word if OTHER_JOBS.contains(&word) || word == "-" => return None,
                "-c" => {
                    line.links = false;
                    continue;
                }
                // With this, gcc prints the name of a precompiled header in place of its text.
                "-fpch-preprocess" => continue,
                // CMake gives clang a precompiled header as `-Xclang -include -Xclang FILE`.
                "-Xclang" if taken[1].starts_with("-include") => {
                    taken.extend([words.next()?, words.next()?]);
                    if taken[1] == "-include-pch" {
                        continue;
                    }
                    Role::Preprocessor
                }
                _ if starts(&["-x"]) => {
                    language = taken.concat()[2..].to_owned();
                    Role::Language
                }
                _ if starts(&["-o"]) => Role::Output,
                _ if starts(&["-M", "-fdeps-"]) => Role::Dependencies,
                _ if starts(FOR_PREPROCESSOR) => Role::Preprocessor,
                _ if starts(FOR_LINKER) => Role::Linker,
                _ if starts(&["-"]) => Role::Compiler,
                _ if language == "c" || language == "c++" => Role::Source,
                _ if language != "none" => return None,
                word if word.rsplit_once('.').is_some_and(|(_, end)| SOURCE_EXTENSIONS.contains(&end)) => {
                    Role::Source
                }
                _ => Role::Linker,
            };
            line.arguments.push(Argument { role, words: taken });
        }
        (!line.sources().is_empty()).then_some(line)
    }

    fn words(&self, roles: &[Role]) -> Vec<String> {
        let wanted = self.arguments.iter().filter(|argument| roles.contains(&argument.role));
        wanted.flat_map(|argument| argument.words.clone()).collect()
    }

    pub fn sources(&self) -> Vec<String> {
        self.words(&[Role::Source])
    }

    /// Where a command that does not link puts a source's object.
    pub fn object(&self, source: &str) -> PathBuf {
        match self.arguments.iter().rfind(|argument| argument.role == Role::Output) {
            Some(output) => output.words.concat()[2..].into(),
            None => Path::new(Path::new(source).file_name().unwrap_or_default()).with_extension("o"),
        }
    }

    /// Prints a source with its macros' definitions, and lists its headers where the build asked for that.
    pub fn to_preprocess(&self, source: &str) -> Vec<String> {
        let mut words = self.words(&[Role::Compiler, Role::Preprocessor, Role::Language]);
        words.retain(|word| word != "-P");
        let mut listing = self.words(&[Role::Dependencies]);
        if !self.links && !listing.is_empty() {
            // Both defaults come from the object's name, which this command is not given.
            let object = self.object(source);
            if !listing.iter().any(|word| word.starts_with("-MF")) {
                listing.extend(["-MF".into(), object.with_extension("d").to_string_lossy().into_owned()]);
            }
            if !listing.iter().any(|word| word.starts_with("-MT") || word.starts_with("-MQ")) {
                listing.extend(["-MQ".into(), object.to_string_lossy().into_owned()]);
            }
            words.extend(listing);
        }
        words.extend(["-w", "-g0", "-E", "-dD", source].map(String::from));
        words
    }

    /// The options that still matter to preprocessed text.
    pub fn code_options(&self) -> Vec<String> {
        self.words(&[Role::Compiler])
    }

    pub fn lenient_options(&self) -> Vec<String> {
        lenient(self.code_options())
    }

    /// Compiles one source as it is. The output is still to be named.
    pub fn to_compile(&self, source: &str, is_lenient: bool) -> Vec<String> {
        let mut words = if is_lenient { self.lenient_options() } else { self.code_options() };
        words.extend(self.words(&[Role::Preprocessor, Role::Language]));
        words.extend(["-g0", "-c", source].map(String::from));
        words
    }

    /// The link, with objects in the place of its sources.
    pub fn to_link(&self, objects: &[PathBuf]) -> Vec<String> {
        let mut objects = objects.iter().map(|object| object.to_string_lossy().into_owned());
        let words = self.arguments.iter().flat_map(|argument| match argument.role {
            Role::Source => objects.next().into_iter().collect(),
            Role::Language | Role::Dependencies | Role::Preprocessor => Vec::new(),
            _ => argument.words.clone(),
        });
        words.chain(["-w".into()]).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Option<CommandLine> {
        CommandLine::parse(&shlex::split(line).unwrap())
    }

    #[test]
    fn commands_that_make_no_object_from_c_are_left_alone() {
        for line in [
            "--version",
            "-shared a.o -o a.so",
            "-E a.c",
            "-x c++-header a.h -c",
            "-c a.S",
            "-include a.c a.o",
        ] {
            assert!(parse(line).is_none(), "{line}");
        }
    }

    #[test]
    fn the_list_of_headers_is_named_after_the_object() {
        let words = parse("-MD -Iinc -c src/a.c -o out/a.o").unwrap().to_preprocess("src/a.c").join(" ");
        assert_eq!(words, "-Iinc -MD -MF out/a.d -MQ out/a.o -w -g0 -E -dD src/a.c");
    }

    #[test]
    fn a_link_keeps_the_order_of_its_inputs() {
        let line = parse("-shared -DX a.c extra.o b.c -lm -o lib.so").unwrap();
        assert_eq!(
            line.to_link(&["1.o".into(), "2.o".into()]).join(" "),
            "-shared 1.o extra.o 2.o -lm -o lib.so -w"
        );
    }
}
