"""What an anchor covers besides its own text: later writes, aliases, numbering and places."""

import pytest

from pumice.code.anchors import Anchor
from pumice.syntax.outline import Outline

SLICE = "const slice = make({ reducers: { add(s) { s.n += 1 } } })\n"
GO = "package a\nvar X = map[string]int{}\n"
AUTO = "class S(Enum):\n    A = auto()\n    B = auto()\n"
YAML = "prod:\n  replicas: 3\nstaging:\n  replicas: 1\n"
# The anchor, the file, and an edit as the text before and after it.
CHANGES = [
    ("a.ts::add", SLICE + "export const { add } = slice.actions", "+= 1", "+= 2"),
    ("a.ts::plus", SLICE + "export const { add: plus } = slice.actions", "+= 1", "+= 2"),
    (
        "a.js::get",
        "class A { get() { return 1 } }\nconst a = new A()\nconst get = a.get.bind(a)",
        "1",
        "2",
    ),
    ("a.js::default", "function f() { return 1 }\nexport default f", "1", "2"),
    ("a.js::exports.f", "function f() { return 1 }\nexports.f = f", "1", "2"),
    ("a.ts::B", "type A = 1\nexport type B = A", "1", "2"),
    ("a.py::seed", "class R:\n    def seed(s): return 1\n_r = R()\nseed = _r.seed", "1", "2"),
    ("a.py::A.g", "class A:\n    def f(s): return 1\n    g = f", "1", "2"),
    ("a.py::C", "A = 1\nB = A\nC = B\nA = C", "1", "2"),
    ("a.go::F", "package a\nfunc f() int { return 1 }\nvar F = f", "1", "2"),
    ("a.rs::N", "mod m { pub const N: u8 = 1; }\nconst N: u8 = m::N;", "1", "2"),
    ("a.java::A.N", "class A { int N = B.N; }\nclass B { static int N = 1; }", "1", "2"),
    ("a.py::X", "X = {}\nX['a'] = 1", "1", "2"),
    ("a.py::X", "X = {}\nX['a']['b'] += 1", "1", "2"),
    ("a.py::X", "X = [1]\n", "\n", "\nX.append(2)\n"),
    ("a.py::X", "X = [1]\nX += [3]", "3", "2"),
    ("a.py::X", "X = {}\nX.setdefault('a', []).append(1)", "1", "2"),
    ("a.py::X", "X = f()\ndel X['a']", "'a'", "'b'"),
    ("a.py::X", "X = f()\nsetattr(X, 'a', 1)", "1", "2"),
    ("a.py::X", "X = {}\nfor k in (1, 3):\n    X[k] = 0", "1", "2"),
    ("a.py::A.n", "class A:\n    n = 0\nA.n = 1", "1", "2"),
    ("a.py::A.n", "class A:\n    n: int\n    def __init__(self):\n        self.n = 1", "1", "2"),
    ("a.js::X", "const X = {}\nObject.assign(X, { a: 1 })", "1", "2"),
    ("a.js::X", "let X = 0\nX = 1", "1", "2"),
    ("a.js::X", "let X = 0\nX++", "++", "--"),
    ("a.ts::X", "const X = []\nX?.push(1)", "1", "2"),
    ("a.ts::X", "const X = {};\n(X as any).a = 1", "1", "2"),
    ("a.js::X", "const X = f()\ndelete X.a", "X.a", "X.b"),
    ("a.js::X.a", "const X = { a: 0 }\nX['a'] = 1", "1", "2"),
    ("a.js::X.a", "const X = { a: 0 }\nObject.assign(X, { a: 1 })", "1", "2"),
    ("a.ts::A.n", "class A { n: number; constructor() { this.n = 1 } }", "1", "2"),
    ("a.go::X", GO + 'func init() { X["a"] = 1 }', "1", "2"),
    ("a.go::X", GO + 'func init() { flag.Var(&X, "a", 1) }', "1", "2"),
    ("a.java::A.X", "class A { static Map X = f(); static { X.put(0, 1); } }", "1", "2"),
    ("a.java::A.n", "class A { final int n; A() { this.n = 1; } }", "1", "2"),
    ("a.ts::S.B", "enum S { A, B }", "B", "C, B"),
    ("a.ts::S.B", "enum S { A = 1, B }", "1", "2"),
    ("a.rs::S.B", "enum S { A, B }", "A, ", ""),
    ("a.rs::S.B", "#[repr(u8)]\nenum S { A(u8) = 1, B }", "1", "2"),
    ("a.java::S.B", "enum S { A, B }", "A, B", "B, A"),
    ("a.py::S.B", AUTO, "    B", "    C = auto()\n    B"),
    ("a.py::X", "if DEBUG:\n    X = 1\nelse:\n    X = 2", "if", "if not"),
    ("a.py::f", "if a:\n    pass\nelif b:\n    pass\nelse:\n    def f(): pass", "b:", "c:"),
    ("a.js::X", "if (a > 1) { var X = 0 }", "1", "2"),
    ("a.rs::m.f", "#[cfg(unix)]\nmod m { fn f() {} }", "unix", "windows"),
    ("a.go::X", "package a\n\n//go:embed a.txt\nvar X string", "a.txt", "b.txt"),
    ("a.go::X", "package a\nvar (\n//go:embed a.txt\nX string\n)", "a.txt", "b.txt"),
    ("a.yml:2", YAML, "3\nstaging:\n  replicas: 1", "8\nstaging:\n  replicas: 3"),
    ("a.yml:2", YAML, YAML, "staging:\n  replicas: 3\nprod:\n  replicas: 1\n"),
    ("a.ini:2", "[a]\nn = 3\n[b]\nn = 1\n", "3\n[b]\nn = 1", "8\n[b]\nn = 3"),
    ("a.txt:2", "- a\n  80\n- b\n  81\n", "80\n- b\n  81", "90\n- b\n  80"),
]
HARMLESS = [
    ("a.py::join", "class A:\n    def join(s): return 1\njoin = os.path.join", "1", "2"),
    ("a.py::X", "X = {}\nX['a'] = 1", "'a'] = 1", '"a"]=(1)  # one'),
    ("a.py::X", "X = {}\nY = X.get(1)\nprint(X, 1)\nXY['a'] = 1\nY[X] = 1", "1", "2"),
    ("a.py::X", "X = {}\ndef f(X):\n    X['a'] = 1\nclass A:\n    X = 1", "1", "2"),
    ("a.py::X", "X = {}\nX['a'] = 1\ndef f(): pass\n", "f():", "f(:"),
    ("a.py::X", "if a:\n    Y = 1\n    X = 0\nelse:\n    Y = 1", "1", "2"),
    ("a.py::A.f", "class A:\n    def f(n): pass\nA.f(1)", "1", "2"),
    ("a.js::f", "function f() {}\nf(1)\nf(1).then(g)", "1", "2"),
    ("a.js::X.a", "const X = { a: 0 }\nX.b = 1", "1", "2"),
    ("a.go::X", GO + 'func f() { X["a"] = 1 }', "1", "2"),
    ("a.ts::S.B", "enum S { A, B }", "A, B", "Z, B, C"),
    ("a.ts::S.B", "enum S { A, B = 5 }", "A", "A, C"),
    ("a.ts::S.C", "enum S { A, B = 5, C }", "A", "A, Z"),
    ("a.rs::S.B", "enum S { A(u8), B }", "B", "C, B"),
    ("a.py::S.B", AUTO, "A =", "Z ="),
    ("a.py::S.B", AUTO.replace("Enum", "StrEnum"), "    B", "    C = auto()\n    B"),
    ("a.yml:2", YAML, "prod:\n", "# Sizes\nprod:\n  image: a\n"),
    ("a.yml:2", YAML, "prod", "live"),
    ("a.yml:2", YAML, YAML, "staging:\n  replicas: 1\nprod:\n  replicas: 3\n"),
    ("a.txt:2", "a\nb\nc\nd\n", "b\nc\nd", "c\nd\nb"),
]


def state_after(repo, code, spec, source, before, after):
    path = spec.partition(":")[0]
    repo.write(path, source)
    anchor = code.anchor(spec)
    repo.write(path, source.replace(before, after))
    return code.check(anchor, "").state


@pytest.mark.parametrize("case", CHANGES, ids=repr)
def test_an_edit_that_changes_the_anchored_thing_is_seen(repo, code, case):
    assert state_after(repo, code, *case) == "changed"


@pytest.mark.parametrize("case", HARMLESS, ids=repr)
def test_an_edit_that_leaves_it_alone_is_not(repo, code, case):
    assert case[2] in case[1]
    assert state_after(repo, code, *case) == "match"


def test_the_diff_shows_a_later_write(repo, code):
    repo.write("a.py", "X = {}\nY = 0\nX['a'] = 1\n")
    commit, anchor = repo.commit(), code.anchor("a.py::X")
    repo.edit("a.py", "1", "2")

    assert code.diff(anchor, commit).splitlines()[3:] == [" X = {}", "-X['a'] = 1", "+X['a'] = 2"]


def test_a_stored_s1_anchor_is_checked_by_its_own_scheme(repo, code):
    source = "X = {}\nif a:\n    X['a'] = 1\n"
    stored = Anchor("a.py", "X", None, Outline("python", b"X = {}").fingerprint("X", "s1:"))
    repo.write("a.py", source)

    assert code.check(stored, "").state == "match"
    assert code.anchor("a.py::X").fingerprint == "s2:f3a22ec78c7e9944"


def test_stored_s1_lines_move_but_do_not_jump(repo, code):
    repo.write("a.yml", YAML)
    commit, anchor = repo.commit(), code.anchor("a.yml:2")
    stored = anchor._replace(fingerprint=f"s1:{anchor.fingerprint[3:19]}")

    repo.write("a.yml", f"# Sizes\n{YAML}")
    assert code.check(stored, commit).state == "match"
    repo.write("a.yml", YAML.replace("3", "8").replace("1", "3"))
    assert code.check(stored, commit).state == "changed"
