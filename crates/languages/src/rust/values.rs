//! The constants of a type, as Rust expressions.

use std::cell::Cell;
use std::collections::HashMap;

use super::index::{Definition, Fields, Form, Index};
use super::shape::Shape;

/// The most types that are looked at for one function, which ends recursive ones.
const BUDGET: usize = 200;
const DEFAULT: &str = "Default::default()";
pub const INTEGERS: [&str; 12] =
    ["i8", "i16", "i32", "i64", "i128", "isize", "u8", "u16", "u32", "u64", "u128", "usize"];
const C_INTEGERS: [&str; 14] = [
    "c_char",
    "c_schar",
    "c_uchar",
    "c_short",
    "c_ushort",
    "c_int",
    "c_uint",
    "c_long",
    "c_ulong",
    "c_longlong",
    "c_ulonglong",
    "size_t",
    "Py_ssize_t",
    "Py_hash_t",
];

/// Source alone cannot tell which names are in scope or which PyO3 is used, so a value is written in each
/// of these ways until one compiles.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Dialect {
    Plain,
    /// The project's types by their full paths.
    Qualified,
    /// PyO3 before 0.26.
    WithGil,
    /// PyO3 before 0.23.
    BoundSuffix,
    /// For structs whose fields are private or have no constants.
    Defaults,
    /// For those that have no `Default` either.
    Constructors,
}

impl Dialect {
    pub const ALL: [Self; 6] =
        [Self::Plain, Self::Qualified, Self::WithGil, Self::BoundSuffix, Self::Defaults, Self::Constructors];
}

pub struct Values<'a> {
    index: &'a Index,
    file: &'a str,
    dialect: Dialect,
    /// An expression for the `Python` token, where the function's parameters give one.
    token: Option<&'a str>,
    budget: Cell<usize>,
    /// Whether a value has the function's `impl Trait` type, which a guard's second type would clash with.
    pub is_opaque: Cell<bool>,
}

fn own(values: &[&str]) -> Vec<String> {
    values.iter().map(|&value| value.to_owned()).collect()
}

impl<'a> Values<'a> {
    pub fn new(index: &'a Index, file: &'a str, dialect: Dialect, token: Option<&'a str>) -> Self {
        Self { index, file, dialect, token, budget: Cell::new(BUDGET), is_opaque: Cell::new(false) }
    }

    pub fn of(&self, shape: &Shape) -> Vec<String> {
        let Some(left) = self.budget.get().checked_sub(1) else { return Vec::new() };
        self.budget.set(left);
        match shape {
            Shape::Named { path, arguments } => self.named(path, shape.name(), arguments),
            Shape::Reference { mutable, target } => match (&**target, mutable) {
                (Shape::Slice, false) => own(&["&[]"]),
                (Shape::Slice, true) => own(&["&mut []"]),
                (_, false) if target.name() == "str" => own(&["\"\"", "\"A\""]),
                (_, false) if target.name() == "Path" => self.texts("std::path::Path::new(", ")"),
                (_, false) if target.name() == "CStr" => self.texts("c", ""),
                (_, false) => self.leaked("&*", target),
                (_, true) => self.leaked("", target),
            },
            Shape::Pointer { mutable: false, .. } => own(&["std::ptr::null()"]),
            Shape::Pointer { target, .. } if target.name() == "PyObject" => {
                let ffi = if self.dialect == Dialect::Plain { "pyo3::ffi" } else { "pyo3_ffi" };
                let none = format!("unsafe {{ let none = {ffi}::Py_None(); {ffi}::Py_INCREF(none); none }}");
                vec!["std::ptr::null_mut()".to_owned(), none]
            }
            Shape::Pointer { .. } => own(&["std::ptr::null_mut()"]),
            Shape::Tuple(elements) => self.tuples(elements),
            Shape::Array(element) => self.wrap("std::array::from_fn(|_| ", element, ")"),
            Shape::Opaque(name) | Shape::Dynamic(name) => {
                self.is_opaque.set(self.is_opaque.get() || matches!(shape, Shape::Opaque(_)));
                match name.as_str() {
                    name if name.ends_with("Iterator") => own(&["std::iter::empty()"]),
                    "Display" | "Debug" | "ToString" | "AsRef" => self.texts("", ""),
                    _ => Vec::new(),
                }
            }
            Shape::Slice | Shape::Never | Shape::Other => Vec::new(),
        }
    }

    fn wrap(&self, before: &str, shape: &Shape, after: &str) -> Vec<String> {
        self.of(shape).iter().map(|value| format!("{before}{value}{after}")).collect()
    }

    fn leaked(&self, reborrow: &str, target: &Shape) -> Vec<String> {
        let new = self.constructor("Box", "Box");
        self.wrap(&format!("{reborrow}{}{new}", new.replace("new(", "leak(")), target, "))")
    }

    fn texts(&self, before: &str, after: &str) -> Vec<String> {
        vec![format!("{before}\"\"{after}"), format!("{before}\"A\"{after}")]
    }

    /// Every element's first value, then every element's second.
    fn tuples(&self, elements: &[Shape]) -> Vec<String> {
        let choices: Vec<Vec<String>> = elements.iter().map(|element| self.of(element)).collect();
        if choices.iter().any(Vec::is_empty) {
            return Vec::new();
        }
        let tuple = |rank: usize| {
            let picked: Vec<&str> =
                choices.iter().map(|all| all.get(rank).unwrap_or(&all[0]).as_str()).collect();
            format!("({}{})", picked.join(", "), if picked.len() == 1 { "," } else { "" })
        };
        (0..if choices.iter().any(|all| all.len() > 1) { 2 } else { 1 }).map(tuple).collect()
    }

    fn named(&self, path: &str, name: &str, arguments: &[Shape]) -> Vec<String> {
        let unit = Shape::Tuple(Vec::new());
        let first = arguments.first().unwrap_or(&unit);
        let root = path.split_once("::").map(|(root, _)| root);
        // An associated type, such as `V::Value`, is whatever its bounds allow.
        if root.is_some_and(|root| root.starts_with(|first: char| first.is_uppercase() || first == '<')) {
            return own(&[DEFAULT]);
        }
        let is_foreign = matches!(root, Some("" | "std" | "core" | "alloc" | "pyo3" | "fmt" | "io"));
        let definition = self.index.definition(name, self.file).filter(|_| !is_foreign);
        // `Result` is an alias in some modules and not in others, and its first argument is the same in both.
        if let Some(definition) = definition.filter(|_| name != "Result" || arguments.is_empty()) {
            return self.defined(definition, path, name, arguments);
        }
        match name {
            "bool" => own(&["false", "true"]),
            _ if INTEGERS.contains(&name) || C_INTEGERS.contains(&name) => own(&["0", "1"]),
            "f32" | "f64" | "c_float" | "c_double" => own(&["0.0", "1.0"]),
            "char" => own(&["'\\0'", "'A'"]),
            "String" => own(&["String::new()", "String::from(\"A\")"]),
            "PathBuf" | "OsString" => self.texts("", ".into()"),
            "Cow" | "Box" | "Rc" | "Arc" if first.name() == "str" => self.texts("", ".into()"),
            "Cow" | "Box" | "Rc" | "Arc" if *first == Shape::Slice => own(&["Vec::new().into()"]),
            "Cow" => self.wrap(&format!("{path}::Owned("), first, ")"),
            "Box" | "Rc" | "Arc" | "Cell" | "RefCell" | "Mutex" | "RwLock" => {
                self.wrap(&self.constructor(path, name), first, ")")
            }
            "Vec" if first.name() == "u8" => own(&["Vec::new()", "b\"A\".to_vec()"]),
            "Vec" => own(&["Vec::new()"]),
            "Option" => [own(&["None"]), self.wrap("Some(", first, ")")].concat(),
            _ if name.ends_with("Result") => self.wrap("Ok(", first, ")"),
            "Ordering" => own(&["std::cmp::Ordering::Equal", "std::cmp::Ordering::Less"]),
            "Range" => own(&["0..0"]),
            "PyErr" => own(&["pyo3::exceptions::PyException::new_err(\"\")"]),
            "PyObject" => self.python_objects(None, true),
            "Py" => self.python_objects(Some(first), true),
            "Bound" => self.python_objects(Some(first), false),
            "PyRef" | "PyRefMut" => {
                let borrow = if name == "PyRef" { "borrow" } else { "borrow_mut" };
                self.python_objects(Some(first), false)
                    .iter()
                    .map(|bound| format!("{bound}.{borrow}()"))
                    .collect()
            }
            _ => own(&[DEFAULT]),
        }
    }

    fn constructor(&self, path: &str, name: &str) -> String {
        let module = match name {
            _ if self.dialect == Dialect::Plain => return format!("{path}::new("),
            "Box" => "boxed",
            "Rc" => "rc",
            "Cell" | "RefCell" => "cell",
            _ => "sync",
        };
        format!("std::{module}::{name}::new(")
    }

    /// A `Bound<T>`, or a `Py<T>`, which alone can be made where the function has no token.
    fn python_objects(&self, class: Option<&Shape>, unbound: bool) -> Vec<String> {
        let py = self.token.unwrap_or("py");
        let suffix = if self.dialect == Dialect::BoundSuffix { "_bound" } else { "" };
        let name = class.map_or("PyAny", Shape::name);
        let made =
            |method: &str, argument: &str| format!("pyo3::types::{name}::{method}{suffix}({py}{argument})");
        let bound = match (name, class) {
            ("PyAny", _) | (_, None) => vec![format!("{py}.None().into_bound({py})")],
            ("PyList" | "PyTuple", _) => vec![made("empty", "")],
            ("PySet" | "PyFrozenSet", _) => vec![made("empty", "") + ".unwrap()"],
            ("PyDict", _) => vec![made("new", "")],
            ("PyString", _) => vec![made("new", ", \"\""), made("new", ", \"A\"")],
            ("PyBytes" | "PyByteArray", _) => vec![made("new", ", b\"\""), made("new", ", b\"A\"")],
            ("PyInt", _) => vec![made("new", ", 0"), made("new", ", 1")],
            ("PyFloat", _) => vec![made("new", ", 0.0"), made("new", ", 1.0")],
            ("PyBool", _) => {
                ["false", "true"].map(|value| made("new", &format!(", {value}")) + ".to_owned()").into()
            }
            ("PyType", _) => vec![format!("{py}.get_type{suffix}::<pyo3::types::PyAny>()")],
            (_, Some(class)) if name == "Self" || self.index.definition(name, self.file).is_some() => {
                self.wrap(&format!("pyo3::Bound::new({py}, "), class, ").unwrap()")
            }
            _ => Vec::new(),
        };
        if !unbound {
            return if self.token.is_some() { bound } else { Vec::new() };
        }
        let attach = if matches!(self.dialect, Dialect::WithGil | Dialect::BoundSuffix) {
            "with_gil"
        } else {
            "attach"
        };
        let owned = bound.iter().map(|bound| match bound.strip_suffix(&format!(".into_bound({py})")) {
            Some(owned) => owned.to_owned(),
            None => format!("{bound}.unbind()"),
        });
        owned
            .map(|value| {
                self.token.map_or(format!("pyo3::Python::{attach}(|py| {value})"), |_| value.clone())
            })
            .collect()
    }

    fn defined(&self, definition: &Definition, path: &str, name: &str, arguments: &[Shape]) -> Vec<String> {
        let bindings: HashMap<String, Shape> =
            definition.parameters.iter().cloned().zip(arguments.iter().cloned()).collect();
        let is_elsewhere = self.dialect != Dialect::Plain && definition.file != self.file;
        let path = if is_elsewhere { format!("{}::{name}", definition.module) } else { path.to_owned() };
        match &definition.form {
            // A `use … as` takes the arguments that are written after the new name.
            Form::Alias(Shape::Named { path, arguments: none }) if none.is_empty() && bindings.is_empty() => {
                self.of(&Shape::Named { path: path.clone(), arguments: arguments.to_vec() })
            }
            Form::Alias(shape) => self.of(&shape.substitute(&bindings)),
            Form::Struct { derives_default: true, .. } => own(&[DEFAULT]),
            Form::Struct { .. } if self.dialect == Dialect::Defaults => own(&[DEFAULT]),
            Form::Struct { .. } if self.dialect == Dialect::Constructors => vec![format!("{path}::new()")],
            Form::Struct { fields, .. } => self.construct(&path, fields, &bindings).into_iter().collect(),
            Form::Enum(variants) => {
                let (unit, other): (Vec<_>, Vec<_>) =
                    variants.iter().partition(|(_, fields)| matches!(fields, Fields::Unit));
                let made = unit.into_iter().chain(other);
                made.filter_map(|(variant, fields)| {
                    self.construct(&format!("{path}::{variant}"), fields, &bindings)
                })
                .take(2)
                .collect()
            }
        }
    }

    fn construct(&self, path: &str, fields: &Fields, bindings: &HashMap<String, Shape>) -> Option<String> {
        let zero = |shape: &Shape| match shape.name() {
            // Its argument may be the type being made.
            "Option" if matches!(shape, Shape::Named { .. }) => Some("None".to_owned()),
            _ => self.of(&shape.substitute(bindings)).into_iter().next(),
        };
        Some(match fields {
            Fields::Unit => path.to_owned(),
            Fields::Positional(shapes) => {
                format!("{path}({})", shapes.iter().map(zero).collect::<Option<Vec<_>>>()?.join(", "))
            }
            Fields::Named(named) => {
                let named = named.iter().map(|(name, shape)| Some(format!("{name}: {}", zero(shape)?)));
                format!("{path} {{ {} }}", named.collect::<Option<Vec<_>>>()?.join(", "))
            }
        })
    }
}
