use serde::{Deserialize, Serialize};

pub const TEMPLATE_ENDINGS: [&str; 3] = [".src", ".in", ".tp"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Python,
    C,
    Cpp,
    Rust,
    Cython,
}

/// For a file that is named as a template is, the name of what it generates.
pub fn generated_from(path: &str) -> Option<&str> {
    TEMPLATE_ENDINGS.iter().find_map(|ending| path.strip_suffix(ending))
}

impl Language {
    /// A `.h` file counts as C here; only a build can tell that it is compiled as C++.
    pub fn of_file(path: &str) -> Option<Self> {
        if let Some(generated) = generated_from(path) {
            let language = if generated.ends_with(".inc") { Some(Self::C) } else { Self::of_file(generated) };
            return language.filter(|it| matches!(it, Self::C | Self::Cpp | Self::Cython));
        }
        Some(match path.rsplit_once('.')?.1 {
            "py" => Self::Python,
            "c" | "h" => Self::C,
            "cc" | "cpp" | "cxx" | "c++" | "hh" | "hpp" | "hxx" | "ipp" | "tpp" | "inl" => Self::Cpp,
            "rs" => Self::Rust,
            "pyx" | "pxi" | "pxd" => Self::Cython,
            _ => return None,
        })
    }

    pub fn is_native(self) -> bool {
        self != Self::Python
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Python => "Python",
            Self::C => "C",
            Self::Cpp => "C++",
            Self::Rust => "Rust",
            Self::Cython => "Cython",
        }
    }
}
