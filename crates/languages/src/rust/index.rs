use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use tree_sitter::Node;

use super::attributes::Attributes;
use super::shape::Shape;
use super::syntax::{Text, field_parts, parse, parts};
use crate::Source;

#[derive(Clone, Debug)]
pub enum Fields {
    Unit,
    Positional(Vec<Shape>),
    Named(Vec<(String, Shape)>),
}

#[derive(Clone, Debug)]
pub enum Form {
    /// `type A = B`, or `use B as A`.
    Alias(Shape),
    Struct {
        fields: Fields,
        derives_default: bool,
    },
    Enum(Vec<(String, Fields)>),
}

#[derive(Clone, Debug)]
pub struct Definition {
    pub file: String,
    /// Such as `crate::shapes`.
    pub module: String,
    pub parameters: Vec<String>,
    pub form: Form,
}

/// What a file needs to know of the rest of the project's Rust.
#[derive(Debug, Default)]
pub struct Index {
    types: HashMap<String, Vec<Definition>>,
    /// The files and folders of modules that are declared for tests only.
    test_modules: HashSet<PathBuf>,
}

impl Index {
    pub fn new(sources: &[Source]) -> Self {
        let mut index = Self::default();
        for source in sources {
            let Ok(tree) = parse(&source.text) else { continue };
            let path = Path::new(&source.file);
            let owns_folder =
                path.file_stem().is_some_and(|stem| stem == "lib" || stem == "mod" || stem == "main");
            let folder = if owns_folder { path.with_file_name("") } else { path.with_extension("") };
            let below_src: Vec<_> = folder.iter().rev().take_while(|&part| part != "src").collect();
            let module = below_src
                .iter()
                .rev()
                .fold("crate".to_owned(), |all, part| format!("{all}::{}", part.display()));
            index.add_items(source, tree.root_node(), &module, &folder);
        }
        index
    }

    fn add_items(&mut self, source: &Source, list: Node, module: &str, folder: &Path) {
        let text = Text::whole(&source.text);
        for (item, attributes) in Attributes::of_parts(text, list) {
            let name = text.field(item, "name");
            if attributes.is_test_only() {
                if item.kind() == "mod_item" {
                    let named = attributes.path().map(|path| Path::new(&source.file).with_file_name(path));
                    self.test_modules.extend([folder.join(name), folder.join(format!("{name}.rs"))]);
                    self.test_modules.extend(named);
                }
                continue;
            }
            let mut define = |name: &str, form| {
                let parameters = field_parts(item, "type_parameters").into_iter();
                let parameters = parameters.filter(|parameter| parameter.kind() != "lifetime_parameter");
                self.types.entry(name.to_owned()).or_default().push(Definition {
                    file: source.file.clone(),
                    module: module.to_owned(),
                    parameters: parameters
                        .map(|parameter| text.field(parameter, "name").to_owned())
                        .collect(),
                    form,
                });
            };
            match item.kind() {
                "struct_item" => {
                    define(
                        name,
                        Form::Struct {
                            fields: fields(text, item),
                            derives_default: attributes.derives_default(),
                        },
                    );
                }
                "enum_item" => {
                    let variants =
                        field_parts(item, "body").into_iter().filter(|part| part.kind() == "enum_variant");
                    let variants = variants
                        .map(|variant| (text.field(variant, "name").to_owned(), fields(text, variant)));
                    define(name, Form::Enum(variants.collect()));
                }
                "type_item" => define(name, Form::Alias(type_of(text, item))),
                "use_declaration" => {
                    for clause in renames(item) {
                        let path = text.field(clause, "path").to_owned();
                        define(
                            text.field(clause, "alias"),
                            Form::Alias(Shape::Named { path, arguments: Vec::new() }),
                        );
                    }
                }
                "mod_item" => {
                    if let Some(body) = item.child_by_field_name("body") {
                        self.add_items(source, body, &format!("{module}::{name}"), &folder.join(name));
                    }
                }
                _ => {}
            }
        }
    }

    /// Of the types with this name, the one nearest to `file`. A wrong guess only fails to compile.
    pub fn definition(&self, name: &str, file: &str) -> Option<&Definition> {
        let nearness = |definition: &&Definition| {
            definition.file.split('/').zip(file.split('/')).take_while(|(a, b)| a == b).count()
        };
        self.types.get(name)?.iter().rev().max_by_key(nearness)
    }

    pub fn is_test_module(&self, file: &str) -> bool {
        Path::new(file).ancestors().any(|path| self.test_modules.contains(path))
    }
}

pub fn type_of(text: Text, node: Node) -> Shape {
    node.child_by_field_name("type").map_or(Shape::Other, |shape| Shape::read(text, shape))
}

fn fields(text: Text, item: Node) -> Fields {
    let Some(body) = item.child_by_field_name("body") else { return Fields::Unit };
    if body.kind() == "ordered_field_declaration_list" {
        let mut cursor = body.walk();
        let types = body.children_by_field_name("type", &mut cursor);
        return Fields::Positional(types.map(|shape| Shape::read(text, shape)).collect());
    }
    let declared = parts(body).into_iter().filter(|part| part.kind() == "field_declaration");
    Fields::Named(
        declared.map(|field| (text.field(field, "name").to_owned(), type_of(text, field))).collect(),
    )
}

fn renames(node: Node) -> Vec<Node> {
    if node.kind() == "use_as_clause" {
        vec![node]
    } else {
        parts(node).into_iter().flat_map(renames).collect()
    }
}
