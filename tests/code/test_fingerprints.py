"""Which spellings of a symbol are the same, and which only look it."""

import ast
import random

import pytest

from pumice.code.anchors import parse_anchor
from pumice.code.source_file import language_of
from pumice.syntax.outline import Outline

FRAMES = {
    "py": "def f():\n    {}\n",
    "js": "function f() {{\n  {}\n}}\n",
    "ts": "function f() {{\n  {}\n}}\n",
    "tsx": "function f() {{\n  return {}\n}}\n",
    "go": "package a\nfunc f() {{\n\t{}\n}}\n",
    "rs": "fn f() {{\n    {}\n}}\n",
    "java": "class f {{ void g() {{\n  {}\n}} }}\n",
}
SAME = [
    ("py", "a, b = b, a", "(a, b) = (b, a,)"),
    ("py", "return a,", "return (a,)"),
    ("py", "for (a) in (b): c(); d()", "for a in b:\n        c()\n        d()"),
    ("py", "x[a, b]", "x[(a, b)]"),
    ("py", "x = a + b * c", "x = a + \\\n (b * c)"),
    ("py", r"x = 'it\'s \xAB'", 'x = U"it\'s " "\\xab"'),
    ("py", "x = f'{a+b!r:>3} {{'", 'x = F"{a + b!r:>3}" " {"'),
    ("py", "x = 0XFF + 1. + 1E+5", "x = 0xff + 1.0 + 1e5"),
    ("py", "''' Doc.  \n\n          More.\n    '''", '"""Doc.\n\n    More."""'),
    ("py", "with a as b, c: pass", "with (\n a as b,\n c,\n): pass"),
    ("py", "with a as b: pass", "with (a as b): pass"),
    ("py", "with a as b: pass", "with (a as b,): pass"),
    ("py", "from a import b, c", "from a import (b, c,)"),
    ("py", "class A(): pass", "class A: pass"),
    ("py", "g(x for x in y)", "g((x for x in y))"),
    ("py", "if a:\n        x = (b +\n  c)", "if a: x = b + c"),
    ("py", "del a, b", "del (a, b)"),
    ("py", "yield a", "(yield a)"),
    ("py", "g(*a.b, *c())", "g(*(a.b), *(c()))"),
    ("py", "x = [*a.b, *c + d]", "x = [*(a.b), *(c + d)]"),
    ("py", "x: A[b] | C = 1", "x: (A[b] | C) = 1"),
    ("py", "x: A[b] | C | D[e] = 1", "x: (\n A[b] | C | D[e]\n) = 1"),
    ("py", "await a.b() + c", "(await a.b()) + c"),
    ("py", "if x := a if b else c: pass", "if (x := (a if b else c)): pass"),
    ("py", "x = f'{a:>{b+1}.2f}'", "x = f'{a:>{b + 1}.2f}'"),
    ("py", "match a,:\n     case b, *c,: pass", "match (a,):\n     case (b, *c): pass"),
    ("js", r"x = '\d\/'", "x = 'd/'"),
    ("js", "switch (a) { default:; b() }", "switch (a) { default: b() }"),
    (
        "ts",
        "interface A<in out T, out U> { a: 'b' }",
        'interface A<\n in out T,\n out U,\n> { a: "b"; }',
    ),
    ("ts", "type A = {\n a: B\n /** C */\n <T>(): C\n}", "type A = { a: B; <T>(): C; }"),
    ("ts", "type A = {\n out: B\n in: C\n}", "type A = { out: B; in: C }"),
    ("tsx", "<a href='?b=1&c=2'>R&D & co</a>", '(\n<a href="?b=1&c=2">\n R&D &\n co\n</a>\n)'),
    ("rs", "use b::{d, c}; #[cfg(x)] use a::{e}; g()", "#[cfg(x)]\nuse a::e; use b::{c, d,}; g()"),
    ("js", "x = a => new A", "x = (a) => new A();"),
    ("js", "x = { 'a': 'it\\'s', b: .50 }", 'x = { a: "it\'s", b: 0.5, }'),
    ("js", "x = a && (b && c)", "x = a && b && c"),
    ("js", "a();\n[b] = c;", "a()\n;[b] = c"),
    ("js", "(function () {}())", "(function () {})()"),
    ("js", "if (a) b(); else c();", "if (a) b()\nelse c()"),
    ("js", "x = [a, b]", "x = [a, b,]"),
    ("ts", "type A = { a: 1, b: 2 }", "type A = { a: 1; b: 2; };"),
    ("ts", "type A = B | C", "type A =\n | B\n | (C)"),
    ("ts", "class A { a = 1; b() {}; }", "class A { a = 1\n b() {} }"),
    ("tsx", "<p id='a'>Hi <b>you</b> all</p>", '(<p id="a">\nHi{" "}\n<b>you</b>{" "}\nall\n</p>)'),
    ("go", "x := []int{1, 0XFF}; g(x)", "x := []int{\n1,\n0xFF,\n}\ng(x)"),
    ("go", "switch (a) { case 1: b(); c() }", "switch a {\ncase 1:\nb()\nc()\n}"),
    ("go", "for ; a; { b() }", "for a { b() }"),
    ("go", "for ;; { b() }", "for { b() }"),
    ("rs", "g(|a| { a + 1 })", "g(|a| a + 1)"),
    ("rs", "match a { | A => b, B => return c, }", "match a { A => { b } B => { return c; } }"),
    ("rs", "vec![a, b]", "vec![a, b,]"),
    ("rs", "assert!(g(|a| a + 1), b)", "assert!(g(|a| { a + 1 }), b)"),
    ("rs", "let (a, b) = (1, 2);", "let (a, b,) = (1, 2,);"),
    ("java", 'g("one two " + a);', 'g("one "\n + "two " + a);'),
    ("java", 'g("""\n  a\n  """);', 'g("""\n      a\n      """);'),
    ("java", "int[] a = {1, 2};", "int[] a = {1, 2,};"),
]
DIFFERENT = [
    ("py", "return (a,)", "return (a)"),
    ("py", "(a,) = b", "(a) = b"),
    ("py", "x[a,]", "x[a]"),
    ("py", "x: A[b,] = 1", "x: A[b] = 1"),
    ("py", "g((a, b))", "g(a, b)"),
    ("py", "assert (a, b)", "assert a, b"),
    ("py", "x = (a < b) < c", "x = a < b < c"),
    ("py", "x = (-a) ** b", "x = -a ** b"),
    ("py", "x = (await a) ** b", "x = await (a ** b)"),
    ("py", "x = (not a) == b", "x = not a == b"),
    ("py", "x = (a & b) ^ c", "x = a & (b ^ c)"),
    ("py", "x = a ^ b & c", "x = (a ^ b) & c"),
    ("py", "x = (a if b else c) if d else e", "x = a if b else c if d else e"),
    ("py", "x = (y := a) if b else c", "x = (y := a if b else c)"),
    ("py", "x = 'a b'", "x = 'a  b'"),
    ("py", "x = '''a\n b'''", "x = '''a\n  b'''"),
    ("py", "x = '# a'", "x = '# b'"),
    ("py", r"x = '\n'", r"x = r'\n'"),
    ("py", r"x = '\b'", r"x = '\\b'"),
    ("py", r"x = r'\\'", "x = r''"),
    ("py", "x = 'a'", "x = b'a'"),
    ("py", "x = '{a}'", "x = f'{a}'"),
    ("py", "x = f'{a=}'", "x = f'{a = }'"),
    ("py", "x = f'{a:>3}'", "x = f'{a: >3}'"),
    ("py", "x = ['a', 'b']", "x = ['a' 'b']"),
    ("py", "x = 1.0", "x = 1"),
    ("py", '"""One."""', '"""Two."""'),
    ("py", "match a:\n     case (b,): pass", "match a:\n     case (b): pass"),
    ("py", "match a:\n     case b,: pass", "match a:\n     case b: pass"),
    ("py", "for a in b,: pass", "for a in b: pass"),
    ("py", "if a:\n     if b: c\n     else: d", "if a:\n     if b: c\n    else: d"),
    ("py", "x = f'{a:>{b}}'", "x = f'{a:<{b}}'"),
    ("js", r"x = RegExp('\d')", r"x = RegExp('\\d')"),
    ("ts", "interface A<in T> {}", "interface A<out T> {}"),
    ("ts", "interface A<in T> { a: 'b, in c, d' }", "interface A<in T> { a: 'b, in$c, d' }"),
    ("tsx", "<a>R&D</a>", "<a>R & D</a>"),
    ("rs", "#[cfg(x)] use a; use b;", "use a; #[cfg(x)] use b;"),
    ("rs", "use a::{b, c::d};", "use a::{c::{b, d}};"),
    ("rs", "use a as b;", "pub use a as b;"),
    ("js", "x = [a, , b]", "x = [a, b]"),
    ("js", "x = [a, ,]", "x = [a,]"),
    ("js", "x = [,]", "x = []"),
    ("js", "return\na", "return a"),
    ("js", "a\n++b", "a++\nb"),
    ("js", "x = () => ({})", "x = () => {}"),
    ("js", "x = (a?.b).c", "x = a?.b.c"),
    ("js", "x = new (a())()", "x = new a()()"),
    ("js", "g((a, b))", "g(a, b)"),
    ("js", "for (; a; ) b", "for (a; ; ) b"),
    ("js", "if (a); b", "if (a) b"),
    ("js", "x = `a ${b}`", "x = `a  ${b}`"),
    ("js", "x = /a b/", "x = /ab/"),
    ("js", "x = (a || b) && c", "x = a || b && c"),
    ("js", "x = { '1e3': a }", "x = { 1e3: a }"),
    ("ts", "x = (a || b) as C", "x = a || b as C"),
    ("ts", "type A = (B | C)[]", "type A = B | C[]"),
    ("ts", "type A = (() => B) | C", "type A = () => B | C"),
    ("ts", "type A = `a ${B}`", "type A = `a  ${B}`"),
    ("tsx", "<p><b /> <i /></p>", "<p><b /><i /></p>"),
    ("tsx", "<p>a <b /></p>", "<p>a\n<b /></p>"),
    ("go", "switch g(); { case a: }", "switch g() { case a: }"),
    ("go", "x := (*a).b", "x := *a.b"),
    ("go", "for a(); ; { }", "for ; ; a() { }"),
    ("go", "return\ng()", "return g()"),
    ("go", "switch { case a: return\ng() }", "switch { case a: return g() }"),
    ("go", "x := `a b`", "x := `a  b`"),
    ("rs", "g((a,))", "g((a))"),
    ("rs", "let x: (A,);", "let x: (A);"),
    ("rs", "let (a,) = b;", "let (a) = b;"),
    ("rs", "m!((a,))", "m!((a))"),
    ("rs", "m!(a && b)", "m!(a & &b)"),
    ("rs", "(a.b)()", "a.b()"),
    ("rs", "a()", "a();"),
    ("rs", "g(|| { a(); })", "g(|| a())"),
    ("rs", "macro_rules! m { ($($a:expr),*) => {} }", "macro_rules! m { ($($a:expr);*) => {} }"),
    ("java", "x = (a || b) && c;", "x = a || b && c;"),
    ("java", "x = a - (b - c);", "x = a - b - c;"),
    ("java", "x = ((A) b).c;", "x = (A) b.c;"),
    ("java", 'x = "a" + (1 + 2);', 'x = "a" + 1 + 2;'),
    ("java", "for (; a; ) b();", "for (; ; a) b();"),
    ("java", 'g("""\n  a\n  """);', 'g("""\n   a\n  """);'),
]
# Stored anchors depend on these. A change here needs a new scheme tag.
GOLDEN = {
    "py": ("'Doc.'\n    if a > 1: return [b * 2, f'{c}!', (d,)]", "s1:dc4ede4f3c400801"),
    "js": (
        "for (const a of b) if (a?.c) yield_({ d: `${a}!`, e: x => -x })",
        "s1:ee73fed67f708784",
    ),
    "ts": ("let a: Map<string, B | null> = c as D; enum E { F = 1 }", "s1:577a6fb93ae96c8d"),
    "tsx": ("<a href='b'>Hi {c}</a>", "s1:851113125cd4b38e"),
    "go": ('for i := 0; i < 2; i++ { a[i] = &B{C: "d"} }', "s1:31f74d9c5d3cdf11"),
    "rs": ('let a: Vec<&\'b u8> = c.map(|d| d + 1)?; println!("{}", a);', "s1:08fab47ac89d7d1b"),
    "java": ('List<A> b = c(d -> (int) d + 1, "e");', "s1:6051c24a4311414d"),
}


def fingerprint(suffix, body, scheme="s2:"):
    outline = Outline(language_of(f"a.{suffix}"), FRAMES[suffix].format(body).encode())
    found = outline.fingerprint("f", scheme)
    assert found
    return found


@pytest.mark.parametrize(("suffix", "one", "other"), SAME)
def test_formatting_leaves_a_fingerprint_alone(suffix, one, other):
    assert fingerprint(suffix, one) == fingerprint(suffix, other)


@pytest.mark.parametrize(("suffix", "one", "other"), DIFFERENT)
def test_meaning_changes_a_fingerprint(suffix, one, other):
    assert fingerprint(suffix, one) != fingerprint(suffix, other)


@pytest.mark.parametrize("suffix", GOLDEN)
def test_symbol_fingerprints_are_pinned(suffix):
    body, expected = GOLDEN[suffix]
    assert fingerprint(suffix, body, "s1:") == expected
    assert fingerprint(suffix, body) == expected.replace("s1:", "s2:")


def test_line_and_file_fingerprints_are_pinned(repo, code):
    repo.write("a.txt", "one\ntwo\nthree\n")

    assert str(code.anchor("a.txt")) == "a.txt s1:b6285c57e8797db5"
    assert code.check(parse_anchor("a.txt:2-3 s1:635bd02ea6e854a1"), "").state == "match"
    assert str(code.anchor("a.txt:2-3")) == "a.txt:2-3 s2:635bd02ea6e854a1000001abcffa"


@pytest.mark.parametrize("suffix", FRAMES)
def test_deep_nesting_is_fingerprinted(suffix):
    def nested(core):
        return "x = " + "g((" * 400 + core + " + 1" * 400 + "))" * 400 + ";"

    assert fingerprint(suffix, nested("a")) != fingerprint(suffix, nested("b"))


def test_export_is_part_of_a_symbol(repo, code):
    for source in ("export const f = 1", "export function f() {}"):
        repo.write("a.ts", source)
        anchor = code.anchor("a.ts::f")
        repo.edit("a.ts", "export ", "")

        assert code.check(anchor, "").state == "changed"


def random_expression(chance, depth):
    if depth == 0:
        return "a"
    infix = ("+", "-", "*", "**", "|", "^", "&", "and", "or", "<", "not in", "if a else")
    others = ("-{}", "not {}", "await {}", "lambda: {}", "a := {}", "{}.a", "{}[{}]", "{}, {}")
    shape = chance.choice([*(f"{{}} {operator} {{}}" for operator in infix), *others])
    operands = (random_expression(chance, chance.randrange(depth)) for _ in range(2))
    return shape.format(*(chance.choice(("{}", "({})")).format(operand) for operand in operands))


def test_python_expressions_share_a_fingerprint_only_if_they_share_a_tree():
    chance, meanings = random.Random(7), {}
    for _ in range(1500):
        source = f"async def f():\n    x = ({random_expression(chance, 2)})\n"
        try:
            tree = ast.dump(ast.parse(source))
        except SyntaxError:
            continue
        fingerprint = Outline("python", source.encode()).fingerprint("f")
        assert meanings.setdefault(fingerprint, tree) == tree, source
    assert len(meanings) > 300
