"""The same edits, tried in every language."""

from typing import NamedTuple

import pytest

from pumice.errors import InvalidAnchor


class Sample(NamedTuple):
    path: str
    opening: str
    total: str
    other: str
    closing: str
    rewrapped: str
    nested: str
    overload: str
    comment: str = "// Why."
    broken: tuple = ("count(((", "if (x) {{ {", "} } )", "class ( def fn func ]", '"open')

    def source(self, *members):
        return self.opening + "\n".join(members or (self.total, self.other)) + self.closing


PYTHON = Sample(
    "cart.py",
    "class Cart:\n",
    "    @cached\n    def total(self, a, b):\n        if a:\n            log('x')\n"
    "        tally(a)\n        return (a + b) * 2\n",
    "    def other(self):\n        return count(1)\n",
    "",
    "    @cached\n    def total(\n        self,\n        a,\n        b,\n    ):\n"
    '        if (a): log("x")\n        tally(\n            a,\n        )\n'
    "        return (\n            (a + b)\n            * 2\n        )\n",
    "    @cached\n    def total(self, a, b):\n        if a:\n            log('x')\n"
    "            tally(a)\n        return (a + b) * 2\n",
    "    @total.setter\n    def total(self, value):\n        keep(7)\n",
    "# Why.",
)
JAVASCRIPT = Sample(
    "cart.js",
    "export class Cart {\n",
    "  total(a, b) {\n    if (a) { log('x'); }\n    tally(a);\n    return (a + b) * 2;\n  }\n",
    "  other() {\n    return count(1);\n  }\n",
    "}\n",
    '  total(\n    a,\n    b,\n  ) {\n    if (a) {\n      log("x")\n    }\n    tally(a)\n'
    "    return (\n      (a + b) *\n      2\n    )\n  }\n",
    "  total(a, b) {\n    if (a) { log('x');\n    tally(a); }\n    return (a + b) * 2;\n  }\n",
    "  set total(value) {\n    keep(7);\n  }\n",
)
GO = Sample(
    "cart.go",
    "package shop\n\n",
    'func (c *Cart[T]) total(a, b int) int {\n\tif a > 0 { log("x") }\n\ttally(a)\n'
    "\treturn (a + b) * 2\n}\n",
    "func (c Cart) other() int {\n\treturn count(1)\n}\n",
    "",
    'func (c *Cart[T]) total(\n\ta, b int,\n) (int) {\n\tif (a > 0) {\n\t\tlog("x");\n\t}\n'
    "\ttally(\n\t\ta,\n\t); return (a + b) *\n\t\t2\n}\n",
    'func (c *Cart[T]) total(a, b int) int {\n\tif a > 0 { log("x")\n\ttally(a) }\n'
    "\treturn (a + b) * 2\n}\n",
    "func (c Cart) total() {\n\tkeep(7)\n}\n",
)
RUST = Sample(
    "cart.rs",
    "impl<T> shop::Cart<T> {\n",
    '    #[inline]\n    pub fn total(a: u8, b: u8) -> u8 {\n        if a > 0 { log("x"); }\n'
    "        tally(a);\n        return (a + b) * 2;\n    }\n",
    "    fn other() -> u8 {\n        count(1)\n    }\n",
    "}\n",
    "    #[inline]\n    pub fn total(\n        a: u8,\n        b: u8,\n    ) -> u8 {\n"
    '        if (a > 0) {\n            log("x");\n        }\n        tally(a,);\n'
    "        return (a + b)\n            * 2\n    }\n",
    '    #[inline]\n    pub fn total(a: u8, b: u8) -> u8 {\n        if a > 0 { log("x");\n'
    "        tally(a); }\n        return (a + b) * 2;\n    }\n",
    "    #[cfg(windows)]\n    fn total() {\n        keep(7);\n    }\n",
)
JAVA = Sample(
    "Cart.java",
    "public class Cart {\n",
    '  @Override\n  final public int total(int a, int b) {\n    if (a > 0) { log("x"); }\n'
    "    tally(a);\n    return (a + b) * 2;\n  }\n",
    "  int other() {\n    return count(1);\n  }\n",
    "}\n",
    "  @Override public final int total(\n      int a,\n      int b) {\n    if (a > 0) {\n"
    '      log("x");\n    }\n    tally(a);\n    return ((a + b)\n        * 2);\n  }\n',
    '  @Override\n  final public int total(int a, int b) {\n    if (a > 0) { log("x");\n'
    "    tally(a); }\n    return (a + b) * 2;\n  }\n",
    "  int total() {\n    keep(7);\n  }\n",
)
SCRIPTS = [JAVASCRIPT._replace(path=f"cart.{suffix}") for suffix in ("js", "mjs", "ts", "tsx")]


@pytest.fixture(params=[PYTHON, *SCRIPTS, GO, RUST, JAVA], ids=lambda sample: sample.path)
def sample(request):
    return request.param


@pytest.fixture
def state_after(sample, repo, code):
    def check(after, before=None):
        repo.write(sample.path, before or sample.source())
        anchor = code.anchor(f"{sample.path}::Cart.total")
        repo.write(sample.path, after)
        return code.check(anchor, "").state

    return check


def test_a_moved_symbol_matches(sample, state_after):
    assert state_after(sample.source(sample.other.replace("1", "5"), sample.total)) == "match"


def test_a_rewrapped_symbol_matches(sample, state_after):
    assert state_after(sample.source(sample.rewrapped, sample.other)) == "match"


def test_a_commented_symbol_matches(sample, state_after):
    commented = sample.total.replace("\n", f" {sample.comment}\n{sample.comment}\n")
    assert state_after(sample.source(commented, sample.other)) == "match"


def test_a_symbol_saved_on_windows_matches(sample, state_after):
    assert state_after("\ufeff" + sample.source().replace("\n", "\r\n")) == "match"


@pytest.mark.parametrize(("old", "new"), [("* 2", "* 3"), ("(a + b)", "a + b"), ("x", "x ")])
def test_a_changed_symbol_is_changed(sample, state_after, old, new):
    assert state_after(sample.source(sample.total.replace(old, new), sample.other)) == "changed"


def test_a_statement_moved_into_a_branch_is_a_change(sample, state_after):
    assert state_after(sample.source(sample.nested, sample.other)) == "changed"


def test_every_overload_counts(sample, state_after):
    both = sample.source(sample.total, sample.other, sample.overload)

    assert state_after(both) == "changed"
    assert state_after(both.replace("keep(7)", "keep(8)"), before=both) == "changed"
    assert state_after(both.replace("count(1)", "count(2)"), before=both) == "match"


def test_a_deleted_symbol_is_missing(sample, state_after):
    assert state_after(sample.source(sample.other)) == "missing"


def test_a_symbol_follows_its_renamed_file(sample, repo, code):
    file = repo.write(sample.path, sample.source())
    commit = repo.commit()
    anchor = code.anchor(f"{sample.path}::total")
    file.rename(file.with_stem("basket"))

    assert code.check(anchor, commit)[:2] == ("match", anchor._replace(path=f"basket{file.suffix}"))


def test_an_intact_symbol_matches_in_a_file_that_no_longer_parses(sample, state_after):
    for fault in sample.broken:
        broken = sample.other.replace("count(1)", fault)
        assert state_after(sample.source(broken, sample.total)) == "match", fault
        assert state_after(sample.source(sample.total, broken)) == "match", fault
        assert state_after(f"{sample.source()}\n{fault}\n") == "match", fault
        assert state_after(f"{fault}\n{sample.source()}") == "match", fault


def test_a_changed_symbol_never_matches_in_a_file_that_no_longer_parses(sample, state_after):
    for fault in sample.broken:
        changed = sample.total.replace("* 2", "* 3")
        assert (
            state_after(sample.source(sample.other.replace("count(1)", fault), changed)) != "match"
        )
        lines = sample.total.splitlines(keepends=True)
        last = next(row for row, line in enumerate(lines) if "return" in line)
        margin = lines[last].partition("return")[0]
        for row in (last, last + 1):
            broken = "".join([*lines[:row], f"{margin}{fault}\n", *lines[row:]])
            assert state_after(sample.source(broken, sample.other)) != "match", fault


@pytest.mark.parametrize("fault", [")))", "}", "def g(:", "'open", "<<<<<<< HEAD", "total(1,"])
@pytest.mark.parametrize(
    ("path", "source"),
    [("a.py", "def total():\n    return 1\n"), ("a.ts", "function total() {\n  return 1\n}\n")],
)
def test_a_fault_right_beside_a_function_leaves_it_intact(repo, code, path, source, fault):
    repo.write(path, source)
    anchor = code.anchor(f"{path}::total")

    for broken in (f"{source}{fault}\n", f"{fault}\n{source}"):
        repo.write(path, broken)
        assert code.check(anchor, "").state == "match"


def test_a_commented_out_symbol_is_missing_in_a_file_that_no_longer_parses(sample, state_after):
    quoted = f'    """\n{sample.total}    """\n' if sample is PYTHON else f"/*\n{sample.total}*/\n"
    broken = sample.other.replace("count(1)", "count(1 2)")

    assert state_after(sample.source(quoted, broken)) == "missing"


def test_a_symbol_that_the_grammar_cannot_read_is_anchored_by_its_text(sample, state_after):
    odd = sample.source(sample.total.replace("tally(a)", "tally(a ?! b)"), sample.other)

    assert state_after(odd.replace("count(1)", "count(2)"), before=odd) == "match"
    assert state_after(odd.replace("* 2", "* 3"), before=odd) == "changed"


# In each source, the symbol holds the number 1 and its neighbours hold 2.
KINDS = [
    ("a.py", "LIMIT", "LIMIT: int = 1\nOTHER = 2\ndef f():\n    LIMIT = 2\n"),
    ("a.py", "B", "A = B = 0\nB += 1\nC = 2\n"),
    ("a.py", "B", "try:\n    A, *B = 1\nexcept E:\n    C = 2\n"),
    ("a.py", "A.size", "class A:\n    size = 1\n    other = 2\n"),
    ("a.py", "f.g", "def f():\n    async def g():\n        return 1\n    return 2\n"),
    ("a.py", "f.A.x", "def f():\n    class A:\n        x = 1\n    return 2\n"),
    ("a.py", "A", "@tag(1)\nclass A: pass\nclass B(A): x = 2\n"),
    ("a.py", "Pair", "type Pair[T] = Literal[1]\nx = 2\n"),
    ("a.py", "größe", "def größe(): return 1\ndef grün(): return 2\n"),
    ("a.js", "f", "export const f = (a) => 1, g = 2\n"),
    ("a.js", "b", "const { a: b = 0 } = load(1)\nconst a = 2\n"),
    ("a.js", "api.get", "const api = { get() { return 1 }, put: () => 2 }\n"),
    ("a.js", "A.#size", "class A { #size = 1; other = 2 }\n"),
    ("a.js", "A.run", "A.prototype.run = function () { return 1 }\nA.b = 2\n"),
    ("a.cjs", "exports.run", "exports.run = () => 1\nexports.b = 2\n"),
    ("a.js", "default", "export default () => 1\nconst b = 2\n"),
    ("a.js", "f", "(function () { function* f() { yield 1 } f(2) })()\n"),
    ("a.jsx", "App.save", "function App() { const save = useCallback(() => 1); return <b>2</b> }"),
    ("a.ts", "f", "export function f(a: 1): void\nexport function f(a) {}\nlet b = 2\n"),
    ("a.ts", "A.run", "class A {\n  @retry(1)\n  run() {}\n  @retry(2)\n  stop() {}\n}\n"),
    ("a.ts", "A", "@Component(1)\nexport class A {}\nlet b = 2\n"),
    ("a.ts", "I.size", "interface I { size: 1; other: 2 }\n"),
    ("a.ts", "N.T", "declare namespace N { export type T = 1; type U = 2 }\n"),
    ("a.ts", "E.A", "enum E { A = 1, B = 2 }\n"),
    ("a.go", "B", "package a\nconst (\n\tA = 2\n\tB = 1\n)\n"),
    ("a.go", "B", "package a\nconst (\n\tA = iota + 1\n\tB\n\tC = 2\n)\n"),
    ("a.go", "B", "package a\nvar A = 2\nvar (\n\tB, C = 1, 0\n)\nfunc f() { var B = 2 }\n"),
    ("a.go", "T.Size", "package a\ntype T struct {\n\tSize [1]int\n\tOther [2]int\n}\n"),
    ("a.go", "I.Run", "package a\ntype I interface {\n\tRun([1]int)\n\tStop([2]int)\n}\n"),
    ("a.rs", "m::LIMIT", "mod m { pub const LIMIT: u8 = 1; static B: u8 = 2; }\n"),
    ("a.rs", "S", "#[repr(align(1))]\n/// Doc 2.\nstruct S;\nimpl S { const B: u8 = 2; }\n"),
    ("a.rs", "S.size", "struct S { size: [u8; 1], other: [u8; 2] }\n"),
    ("a.rs", "S::fmt", "impl Debug for &S { fn fmt() { 1 } fn b() { 2 } }\n"),
    ("a.rs", "E::A", "enum E { A = 1, B = 2 }\n"),
    ("a.rs", "T.run", "trait T { fn run(a: [u8; 1]); fn b() { 2 } }\n"),
    ("a.rs", "m", "macro_rules! m { () => { 1 } }\nconst B: u8 = 2;\n"),
    ("A.java", "A.b", "class A { @Max(1) int a = 2, b; }\n"),
    ("A.java", "A.A", "class A { A() { f(1); } int b = 2; }\n"),
    ("A.java", "A.E.X", "class A { enum E { X(1), Y(2) } }\n"),
    ("A.java", "R", "record R(@Max(1) int a) {}\ninterface I { int B = 2; }\n"),
]


@pytest.mark.parametrize(("path", "symbol", "source"), KINDS)
def test_each_kind_of_symbol_covers_itself_and_no_more(repo, code, path, symbol, source):
    repo.write(path, source)
    anchor = code.anchor(f"{path}::{symbol}")

    repo.write(path, source.replace("2", "9"))
    assert code.check(anchor, "").state == "match"
    repo.write(path, source.replace("1", "9"))
    assert code.check(anchor, "").state == "changed"


def test_a_local_variable_is_not_a_symbol(repo, code):
    repo.write("a.js", "function f() { const count = 1 }\n")

    with pytest.raises(InvalidAnchor, match="no symbol count"):
        code.anchor("a.js::count")
