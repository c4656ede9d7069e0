use std::ops::Range;

use tree_sitter::{Node, Parser, Tree};

use crate::MAX_NESTING;

/// An error is the reason for leaving the file out.
pub fn parse(text: &str) -> Result<Tree, String> {
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_rust::LANGUAGE.into()).expect("the grammar fits the library");
    let tree = parser.parse(text, None).expect("nothing cancels the parser");
    let mut cursor = tree.walk();
    let mut depth = 0;
    'nodes: loop {
        if cursor.goto_first_child() {
            depth += 1;
            if depth > MAX_NESTING {
                return Err(format!("it nests deeper than the limit of {MAX_NESTING} levels; simplify it"));
            }
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                break 'nodes;
            }
            depth -= 1;
        }
    }
    drop(cursor);
    Ok(tree)
}

/// Parsed text: a whole file, or the arguments of a macro, which start at `offset` in the file.
#[derive(Clone, Copy)]
pub struct Text<'a> {
    pub text: &'a str,
    pub offset: usize,
}

impl<'a> Text<'a> {
    pub fn whole(text: &'a str) -> Self {
        Self { text, offset: 0 }
    }

    pub fn of(self, node: Node) -> &'a str {
        &self.text[node.byte_range()]
    }

    /// Empty where the node has no such field.
    pub fn field(self, node: Node, name: &str) -> &'a str {
        node.child_by_field_name(name).map_or("", |child| self.of(child))
    }

    pub fn range(self, node: Node) -> Range<usize> {
        self.offset + node.start_byte()..self.offset + node.end_byte()
    }
}

/// The named children, without comments.
pub fn parts(node: Node) -> Vec<Node> {
    let mut cursor = node.walk();
    node.named_children(&mut cursor).filter(|child| !child.kind().ends_with("_comment")).collect()
}

pub fn field_parts<'tree>(node: Node<'tree>, name: &str) -> Vec<Node<'tree>> {
    node.child_by_field_name(name).map(parts).unwrap_or_default()
}

pub fn is_field(parent: Node, name: &str, child: Node) -> bool {
    parent.child_by_field_name(name) == Some(child)
}

/// Whether a child of the root is an item, and not what the parser made of something that it can't read.
pub fn is_item(node: Node) -> bool {
    let kind = node.kind();
    kind.ends_with("_item")
        || kind.ends_with("_declaration") && kind != "let_declaration"
        || kind.starts_with("macro_")
        || node
            .named_child(0)
            .is_some_and(|first| first.kind() == "macro_invocation" && kind == "expression_statement")
}

/// Whether the parser found where a block ends, whatever it could not read inside.
pub fn is_balanced(block: Node) -> bool {
    fn excess(node: Node) -> isize {
        let mut cursor = node.walk();
        match node.kind() {
            _ if node.is_missing() => 0,
            "{" => 1,
            "}" => -1,
            _ => node.children(&mut cursor).map(excess).sum(),
        }
    }
    !block.has_error() || excess(block) == 0
}

pub fn compact(code: &str) -> String {
    code.split_whitespace().collect()
}
