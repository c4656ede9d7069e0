//! Splits SQL into tokens, which is all that it takes to see which databases a statement names. The text is
//! bytes in the client's own encoding, and need not be valid: a mutant's often is not.

use std::ops::Range;

use crate::wire::text;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Postgres,
    MySql,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Kind {
    Word,
    QuotedName,
    Text,
    /// PostgreSQL's `$$ ... $$`, which is often more SQL.
    Body,
    Mark,
}

#[derive(Debug)]
pub(crate) struct Token<'s> {
    pub kind: Kind,
    pub range: Range<usize>,
    /// Without its quotes.
    pub inner: &'s [u8],
}

impl Token<'_> {
    /// Whether it is one of these keywords or marks, which are parted by spaces.
    pub fn is(&self, words: &str) -> bool {
        matches!(self.kind, Kind::Word | Kind::Mark)
            && words.split(' ').any(|it| it.as_bytes().eq_ignore_ascii_case(self.inner))
    }

    /// What it says, if it can be a name.
    pub fn name(&self, dialect: Dialect) -> Option<String> {
        match (self.kind, dialect) {
            (Kind::Word, Dialect::Postgres) => Some(text(&self.inner.to_ascii_lowercase())),
            (Kind::QuotedName, Dialect::Postgres) => Some(text(self.inner).replace("\"\"", "\"")),
            (Kind::Word | Kind::QuotedName, Dialect::MySql) => Some(text(self.inner).replace("``", "`")),
            (Kind::Text, Dialect::Postgres) => Some(text(self.inner).replace("''", "'")),
            _ => None,
        }
    }
}

pub(crate) fn statements<'t, 's>(tokens: &'t [Token<'s>]) -> impl Iterator<Item = &'t [Token<'s>]> {
    tokens.split(|it| it.is(";")).filter(|it| !it.is_empty())
}

fn is_in_a_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | 0x80..)
}

fn find(sql: &[u8], from: usize, wanted: &[u8]) -> usize {
    sql[from..].windows(wanted.len()).position(|it| it == wanted).map_or(sql.len(), |it| from + it)
}

/// Where the quote that opens at `start` closes.
fn closing_quote(sql: &[u8], start: usize, has_escapes: bool) -> usize {
    let mut at = start + 1;
    while at < sql.len() {
        match sql[at] {
            b'\\' if has_escapes => at += 2,
            it if it == sql[start] && sql.get(at + 1) == Some(&it) => at += 2,
            it if it == sql[start] => return at,
            _ => at += 1,
        }
    }
    sql.len()
}

/// PostgreSQL's comments nest.
fn end_of_comment(sql: &[u8], start: usize, nests: bool) -> usize {
    let (mut at, mut depth) = (start + 2, 1);
    while depth > 0 && at < sql.len() {
        (at, depth) = match sql[at..] {
            [b'*', b'/', ..] => (at + 2, depth - 1),
            [b'/', b'*', ..] if nests => (at + 2, depth + 1),
            _ => (at + 1, depth),
        };
    }
    at
}

pub(crate) fn tokens(sql: &[u8], dialect: Dialect) -> Vec<Token<'_>> {
    let (mut tokens, mut at, is_mysql) = (Vec::<Token>::new(), 0, dialect == Dialect::MySql);
    let run_of =
        |from: usize, holds: fn(u8) -> bool| from + sql[from..].iter().take_while(|&&it| holds(it)).count();
    while at < sql.len() {
        let tag_end = run_of(at + 1, |it| it != b'$' && is_in_a_word(it));
        let mut found = |kind, inner: Range<usize>, end: usize| {
            tokens.push(Token { kind, range: at..end.min(sql.len()), inner: &sql[inner] });
            end
        };
        at = match sql[at..] {
            [..=b' ', ..] => at + 1,
            [b'-', b'-', ..=b' ', ..] => find(sql, at, b"\n"),
            [b'-', b'-', ..] if !is_mysql => find(sql, at, b"\n"),
            [b'#', ..] if is_mysql => find(sql, at, b"\n"),
            // MySQL runs what such a comment holds.
            [b'/', b'*', b'!', ..] if is_mysql => run_of(at + 3, |it| it.is_ascii_digit()),
            [b'/', b'*', b'M', b'!', ..] if is_mysql => run_of(at + 4, |it| it.is_ascii_digit()),
            [b'/', b'*', ..] => end_of_comment(sql, at, !is_mysql),
            [b'e' | b'E', b'\'', ..] if !is_mysql => {
                let end = closing_quote(sql, at + 1, true);
                found(Kind::Text, at + 2..end, end + 1)
            }
            [quote @ (b'\'' | b'"' | b'`'), ..] if quote != b'`' || is_mysql => {
                let end = closing_quote(sql, at, is_mysql && quote != b'`');
                found(if quote == b'\'' { Kind::Text } else { Kind::QuotedName }, at + 1..end, end + 1)
            }
            [b'$', ..] if !is_mysql && sql.get(tag_end) == Some(&b'$') => {
                let end = find(sql, tag_end + 1, &sql[at..=tag_end]);
                found(Kind::Body, tag_end + 1..end, end + (tag_end + 1 - at))
            }
            [first, ..] if is_in_a_word(first) => {
                let end = run_of(at, is_in_a_word);
                found(Kind::Word, at..end, end)
            }
            _ => found(Kind::Mark, at..at + 1, at + 1),
        };
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(sql: &str, dialect: Dialect) -> Vec<String> {
        tokens(sql.as_bytes(), dialect)
            .iter()
            .filter(|it| it.kind == Kind::Word)
            .map(|it| text(it.inner))
            .collect()
    }

    #[test]
    fn quotes_and_comments_hide_words_as_each_server_has_it() {
        let postgres = r#"a 'b''c\' d /* e /* f */ g */ E'h\'i' "j""k" $x$ l $$ m $x$ $1 -- n"#;
        assert_eq!(words(postgres, Dialect::Postgres), ["a", "d", "$1"]);
        let mysql = "a 'b\\'c' `d``e` /* f /* g */ h /*!80000 i */ --j # k\n l -- m";
        assert_eq!(words(mysql, Dialect::MySql), ["a", "h", "i", "j", "l"]);
    }

    #[test]
    fn any_bytes_give_tokens_that_are_in_order_and_within_the_text() {
        let mut chance = fastrand::Rng::with_seed(1);
        for round in 0..20_000 {
            let sql = Vec::from_iter(
                (0..chance.usize(..12)).flat_map(|_| chance.choice(*b"'\"`$\\/*-!#e1 \n\xff")),
            );
            let all = tokens(&sql, [Dialect::Postgres, Dialect::MySql][round % 2]);
            assert!(
                all.iter().all(|it| it.range.start < it.range.end && it.range.end <= sql.len()),
                "{sql:?}"
            );
            assert!(all.is_sorted_by(|a, b| a.range.end <= b.range.start), "{sql:?}");
        }
    }
}
