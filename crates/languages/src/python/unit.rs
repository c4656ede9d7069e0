//! The least code around a mutant that can be compiled alone: an outermost function, a statement, or a row
//! of a table.

use std::ops::Range;

use model::Edit;
use ruff_python_ast::AnyNodeRef;
use ruff_text_size::Ranged;

use super::probes::is_compound;
use crate::Source;

#[derive(Clone, Debug)]
pub struct Unit {
    range: Range<usize>,
    /// A line for each block around the unit. Classes keep their names, which private names depend on.
    headers: String,
    footer: &'static str,
    /// The line on which the compiled text starts.
    pub first_line: usize,
}

impl Unit {
    /// `path` leads from the module to the mutated node. The unit is `path[index]` for the index returned.
    pub(super) fn locate(path: &[AnyNodeRef], edits: &[Edit]) -> usize {
        let is_open = |pair: &[AnyNodeRef]| {
            let holds_block =
                pair[1].is_statement() || pair[1].is_elif_else_clause() || pair[1].is_except_handler();
            let is_transparent =
                !pair[0].is_stmt_function_def() && !pair[0].is_stmt_for() && !pair[0].is_stmt_while();
            holds_block && is_transparent
        };
        let deepest = path.windows(2).take_while(|pair| is_open(pair)).count();
        let statement = (0..=deepest).rev().find(|&index| path[index].is_statement()).unwrap_or(0);
        let is_row = |&index: &usize| {
            let (table, row): (_, Range<usize>) = (path[index - 1], path[index].range().into());
            (table.is_expr_list() || table.is_expr_tuple() || table.is_expr_set() || table.is_expr_dict())
                && !path[index].is_expr_starred()
                && edits.iter().all(|it| row.start <= it.start && it.end <= row.end)
        };
        let is_value = !is_compound(path[statement])
            && path[statement..]
                .iter()
                .all(|it| !it.is_expr_f_string() && !it.is_expr_subscript() && !it.is_expr_lambda());
        (statement + 1..path.len()).rev().find(is_row).filter(|_| is_value).unwrap_or(statement)
    }

    pub(super) fn new(path: &[AnyNodeRef], source: &Source) -> Self {
        let (unit, outer) = path.split_last().expect("a path starts at the module");
        let range: Range<usize> = unit.range().into();
        let line = source.line(range.start);
        if unit.is_expression() {
            return Self { range, headers: "_ = (".into(), footer: ")", first_line: line };
        }
        if !is_compound(*unit) {
            return Self { range, headers: String::new(), footer: "", first_line: line };
        }
        let mut headers = String::new();
        let blocks: Vec<_> = outer.iter().filter(|node| node.is_statement()).collect();
        for block in &blocks {
            headers += source.indent(block.start().into());
            headers +=
                &block.as_stmt_class_def().map_or("if 1:\n".into(), |it| format!("class {}:\n", it.name));
        }
        headers += source.indent(range.start);
        Self { range, headers, footer: "", first_line: line - blocks.len() }
    }

    /// Its text after edits whose offsets are into the decoded text.
    pub fn text(&self, source: &Source, edits: &[Edit]) -> String {
        let start = self.range.start;
        let inside: Vec<Edit> =
            edits.iter().map(|it| Edit::replace(it.start - start..it.end - start, &it.text)).collect();
        let text = model::splice(source.text[self.range.clone()].as_bytes(), &inside, |text| text.into());
        format!("{}{}{}\n", self.headers, String::from_utf8_lossy(&text), self.footer)
    }
}
