//! In each example, every literal says what must become of its mutant: `gone` and 1 have none, `aside` and 2 have an
//! incidental one, and `kept` and 3 have one that counts.

use model::{Selection, Tag};

use super::{module, mutants, selection};
use crate::Source;
use crate::python::{Module, Neighbours, analyse_among};

#[track_caller]
fn assert_sorted(module: &Module) {
    let text = &module.source.text;
    let count = |marks: [&str; 2]| marks.iter().map(|it| text.matches(it).count()).sum::<usize>();
    let (mut aside, mut kept) = (0, 0);
    for mutant in mutants(module) {
        let has = |marks: [&str; 2]| {
            marks.iter().any(|it| mutant.description.split('→').next().unwrap().contains(it))
        };
        assert!(!has(["gone", "`1`"]), "{} in\n{text}", mutant.description);
        let is_incidental = mutant.tags.contains(&Tag::Incidental);
        aside += usize::from(has(["aside", "`2`"]) && is_incidental);
        kept += usize::from(has(["kept", "`3`"]) && !is_incidental);
    }
    assert_eq!((aside, kept), (count(["aside", "2"]), count(["kept", "3"])), "in\n{text}");
}

#[track_caller]
fn check(examples: &[&str]) {
    let selection =
        Selection { ignored_calls: vec!["metrics.*".into(), "audit".into()], ..selection("string,number") };
    examples.iter().for_each(|text| assert_sorted(&module(text.as_bytes(), &selection)));
}

#[test]
fn a_message_has_no_mutants_however_it_is_wrapped_or_built() {
    check(&[
        "raise E(_('gone'))",
        "raise E(_('gone %s') % (a + 1))",
        "raise E(format_lazy(gettext_lazy('gone {}'), a[1]))",
        "raise E(ngettext('gone', 'gone too', a - 1).format(b=1))",
        "raise E(dedent('gone').strip())",
        "raise E('gone a' if a > 1 else 'gone b')",
        "raise E(a or 'gone')",
        "raise E(3, detail='gone', code='kept')",
        "raise E({'kept': [_('gone')]})",
        "class A(Exception):\n def __init__(self, a):\n  super().__init__(f'gone {a + 1}')",
        "def f(a):\n text = 'gone a'\n if a > 1:\n  text += 'gone b'\n g(3)\n raise E(text) from None",
        "def f(a):\n b = len(a) - 2\n c = f'gone {b}'\n d = c + ' gone'\n warn(d, stacklevel=1)",
        "A = 'gone {}'\ndef f(a):\n raise E(A.format(a + 1))",
        "A = 'gone %d'\ndef f(a):\n log.info(A, a)\n raise E(A % (a + 1))",
        "A = {'kept': 'gone a'}\ndef f(a):\n raise E(A[a])",
        "class A:\n B = _('gone')\n def f(self):\n  raise E(self.B)",
    ]);
}

#[test]
fn a_message_keeps_the_mutants_that_make_it_raise_another_type() {
    let text = b"def g(b):\n raise E(_('too {a}').format(a=f(b, c=1)))";
    let module = module(text, &selection("keyword,number,string"));
    assert_eq!(Vec::from_iter(mutants(&module).iter().map(|it| &*it.description)), ["`a=f(b, c=1)` removed"]);
}

#[test]
fn what_a_caller_gets_is_still_mutated() {
    check(&[
        "def f():\n return _('kept')",
        "def f():\n raise Redirect('/kept')",
        "raise E('kept', 'gone a')",
        "raise E('kept_code')",
        "raise E(headers={'kept': 'kept a'})",
        "raise StopIteration('kept a')",
        "raise (A if a > 3 else B)('gone')",
        "raise errors['kept']('gone')",
        "A = 'kept a'\ndef f(a):\n if a:\n  raise E(A)\n return A",
        "A = 'kept a'\n__all__ = ['A']\ndef f():\n raise E(A)",
        "A = 'kept'\ndef f():\n log.info(A)",
        "A = 'kept a'",
        "def f(a):\n b = 'kept a'\n log.info(b)\n return lambda: b",
        "def f(a):\n global b\n b = a + 3\n log.info(b)\n g()",
        "def f(a):\n b = a + 3\n log.info(b)\n return locals()",
        "def f(a):\n b = save(a, 3)\n log.info(b)",
        "def f(a):\n b = a + 3\n log.info(save(b))\n g()",
        "def f(a):\n b = a + 3\n raise E(b)",
        "def f(a):\n b = {'kept': 'gone'}\n log.info(f'gone {b[a]}')",
        "def f(a):\n try:\n  b = a[3]\n except E:\n  return\n log.info(b)",
        "def f(a):\n b = 'kept a'\n raise E(len(b))",
        "def f(a):\n b = a.get('kept')\n if b:\n  raise E(f'gone {b}')",
        "Color['kept']\nclass A(bases['kept']): pass\ndef f(dict):\n return dict['kept']",
    ]);
}

#[test]
fn a_condition_has_no_mutants_if_only_logging_depends_on_it() {
    check(&[
        "if a > 1:\n log.info(a)\nelif len(a) > 1:\n metrics.count('gone')\nelse:\n pass",
        "L = logging.getLogger('gone')\nif L.isEnabledFor(1):\n for b in range(a):\n  L.debug('gone')",
        "def f(a):\n if a > 3:\n  return\n elif a > 1:\n  b = a + 2\n  self.metrics.gauge('gone', b)",
        "if a > 3:\n log.info(a)\nelif a:\n g()",
        "if a > 3:\n log.info(a)\n raise E",
        "if not save(a, 3):\n log.info(a)",
        "if a > 3:\n log.info('gone %s', jobs.pop(3))",
        "if a > 3:\n pass",
        "audit(1)\naudit_all(3)\nmetrics(3)\nbiometrics.scan(3)",
    ]);
}

#[test]
fn a_forward_reference_has_no_mutants() {
    check(&[
        "from typing import Optional\ndef f():\n return g(Optional['gone'])",
        "class A[T]: pass\ndef f():\n return A['gone']()",
        "class A(b.Tree['gone', 'gone']): pass",
        "A = ForwardRef('gone')",
    ]);
}

#[test]
fn wording_that_a_caller_may_see_and_clean_up_are_incidental() {
    check(&[
        "def f(a):\n if a > 2:\n  print('aside')\n try:\n  g(3)\n finally:\n  g(2)",
        "class A:\n error_messages = {'kept': _('aside')}\n b = Field(_('aside'), help='aside', size=3)",
        "class A(ApiError):\n default = 'aside a'\n code = 'kept'",
        "def f():\n a.append(ValueError('aside a'))",
        "def _why(a):\n return f'aside {a}'\ndef f(a):\n raise E(_why(a))",
        "def _name(a):\n return f'kept {a}'\ndef f(a):\n return _name(a)",
        "if sys.version_info >= (2, 2):\n g(3)",
    ]);
    let text = "class A:\n def a(self): raise NotImplementedError\n def b(self): log.info(self)\n def c(self): g()\n";
    let all = mutants(&module(text.as_bytes(), &selection("body,raise")));
    assert_eq!(
        Vec::from_iter(all.iter().map(|it| (it.line, it.tags.len()))),
        [(2, 1), (2, 1), (3, 1), (4, 0)]
    );
}

#[test]
fn a_constant_is_a_message_only_if_every_module_takes_it_for_one() {
    let folder = tempfile::tempdir().unwrap();
    let own = "A = 'gone a'\nB = 'kept b'\nC = 'kept c'\ndef f():\n raise E(B, C)\n";
    let other = "from texts import A, C as D\ndef g(a):\n if a:\n  raise E(A)\n return texts.B, D\n";
    std::fs::write(folder.path().join("other.py"), other).unwrap();
    let neighbours = Neighbours::new(folder.path(), ["other.py", "texts.py"].into_iter());
    let source = Source::decode("texts.py", own.into()).unwrap();
    assert_sorted(&analyse_among(source, &selection("string"), &neighbours).unwrap());
}
