"""What a quote survives, and what breaks it."""

# One case to a line reads best, however long.
# ruff: noqa: E501

import json

import pytest

import pumice
from pumice.errors import InvalidAnchor


def notebook(*lines, output=""):
    cell = {
        "cell_type": "code",
        "outputs": [{"text": [output]}],
        "source": [f"{x}\n" for x in lines],
    }
    return json.dumps({"cells": [cell]}, indent=1)


STAGES = "prod:\n  replicas: {}\nstaging:\n  replicas: {}\n"
HOLDS = [
    ("a.rb::Job#run", "go(1)", "class Job\n  def run\n    go(1)\n  end\nend\n", "class Job\n  def run(x)\n    go(1)\n  end\nend\n"),
    ("a.js", "go(1)", "go(1)\n", "f(a, /[/*]/, b(c) / 2)\ngo(1)\n"),
    ("a.ts", "go(1)", "go(1)\n", "x = `${f(a, {b}, c)}(//,`; go(1)\n"),
    ("a.go", "run(1)", "run(1)\n", "f(a, `(/*,`); run(1)\n"),
    ("a.py", 'f("a"', 'f("a")\n', 'f("a", "b")\n'),
    ("a.py", 'x = "a"', 'x = "a"\n', 'x = "a"\n"b".join(c)\n'),
    ("a.py", '"a"', 'f("a" "b")\n', 'f(\n    "a"\n    "b"\n)\n'),
    ("a.sh", 'cp "a"', 'cp "a" b\n', 'cp "a" "b"\n'),
    ("a.py", "timeout=30", "def f(u):\n    get(u, timeout=30)\n", "def f(u: str):\n    log(u)\n    get(\n        u,\n        timeout = 30,\n    )\n"),
    ("a.py", "get(u, 30)", "get(u, 30)\n", "get(\n    u,  # the address\n    30,\n)\n"),
    ("a.py", "get(\n    u,\n    30,\n)", "get(\n    u,\n    30,\n)\n", "get(u, 30)\n"),
    ("a.py", "return a and b", "def f():\n    return a and b\n", "def f():\n    return (\n        a\n        and b\n    )\n"),
    ("a.py", "is_admin", "ok = is_admin and live\n", "ok = is_admin and live and paid\n"),
    ("a.py", "no such user", "fail('Error: no such user.')\n", 'fail("Sorry, no such user here")\n'),
    ("a.py", "must come first", "# The import must come first.\n", "# The import must\n# come first.\n"),
    ("a.py", "x = 1", "x = 1\n", "\ufeffx = 1\r\n"),
    ("a.py", "verify(t)", "def old(t):\n    verify(t)\n", "class A:\n    def new(self, t):\n        verify(t)\n"),
    ("a.ts", "mode: 'strict'", "function load() { return { mode: 'strict' } }\n", 'function read() {\n  return { mode: "strict", debug: false };\n}\n'),
    ("a.ts", "map(x => x.id); go()", "map(x => x.id); go()\n", "map((x) => x.id)\ngo()\n"),
    ("a.ts", "this.send(m)", "class A {\n  f(m) {\n    this.send(m)\n  }\n}\n", "class A {\n  f(m) {\n    this.#send(m)\n  }\n}\n"),
    ("a.tsx", "retry(3)", "const A = () => <p>Hi</p>\nretry(3)\n", "const A = () => <p>Don't</p>\nretry(3)\nf('a')\n"),
    ("a.rb", "retry_on Timeout", "class Job\n  retry_on Timeout\nend\n", "module Jobs\n  class Job\n    # Flaky.\n    retry_on Timeout\n  end\nend\n"),
    ("a.cs", "Retries = 3", "class A\n{\n    int Retries = 3;\n}\n", "namespace N\n{\n    class A\n    {\n        const int Retries = 3; // tuned\n    }\n}\n"),
    ("a.c", "#define LIMIT 30", "#define LIMIT 30\n", "#include <a.h>\n#define LIMIT 30\n"),
    ("a.go", "go:generate moq", "//go:generate moq A\ntype A int\n", "type B int\n\n//go:generate moq -rm A\ntype A int\n"),
    ("a.yml", "replicas: 3", STAGES.format(3, 1), STAGES.format(3, 3)),
    ("a.yml", "replicas: 3", STAGES.format(3, 1), "live:\n  replicas: 3\n- other\n"),
    ("a.yml::prod", "replicas: 3", STAGES.format(3, 3), STAGES.format(3, 1)),
    ("a.sql", "email TEXT NOT NULL", "CREATE TABLE u (email TEXT NOT NULL);\n", "CREATE TABLE u (\n  id INT,\n  email TEXT NOT NULL -- login\n);\n"),
    ("a.svelte", "let open = false", "<script>\n  let open = false\n</script>\n", "<script>\n  // Closed at first.\n  let open = false;\n</script>\n<p>Hi</p>\n"),
    ("a.ipynb", 'read("a.csv")', notebook('d = read("a.csv")'), notebook("import x", "d = read('a.csv')", output="7")),
    ("a.md", "never on Fridays", "# Deploys\n\nWe deploy, but never on Fridays.\n", "# Releases\n\nWe deploy often, but never\non Fridays - ever.\n"),
    ("a.md", "不要重试", "失败时不要重试。\n", "如果失败就不要重试了。\n"),
    ("a.py", "a - b", "x = (\n    a\n    - b\n    - c\n)\n", "x = a - b - c\n"),
    ("a.py", "x.y", "v = (\n    x.y\n    if c\n    else z\n)\n", "v = x.y if c else z\n"),
    ("a.py", "b + c", "x = a + \\\n    b + c\n", "x = a + b + c\n"),
    ("a.py", "va=2", "text(\n    ha=1, va=2,\n)\n", "text(\n    ha=1,\n    va=2,\n)\n"),
    ("a.py", "a, b = pair", "a, b = pair\n", "(\n    a,\n    b,\n) = pair\n"),
    ("a.py", '"No such "\n    "user"', 'f(\n    "No such "\n    "user"\n)\n', 'f("No such user")\n'),
    ("a.py", "Hello", 'f("\\nHello")\n', 'f("Hello")\n'),
    ("a.py", "MASK = 0xff", "MASK = 0xff\n", "MASK = 0xFF\n"),
    ("a.py", "is alrea", 'f("It is already there")\n', 'g("It is already here")\n'),
    ("a.rs", "A => go(), B => stop(),", "match x {\n    A => go(),\n    B => stop(),\n}\n", "match x {\n    A => {\n        go()\n    }\n    B => {\n        stop()\n    }\n}\n"),
    ("a.rs", "A => { go() } B =>", "match x {\n    A => {\n        go()\n    }\n    B => stop(),\n}\n", "match x {\n    A => go(),\n    B => stop(),\n}\n"),
    ("a.rs", "map(|x| x.id)", "v.map(|x| x.id);\n", "v.map(|x| {\n    x.id\n});\n"),
    ("a.ts", "type M = 'a' | 'b'", "type M = 'a' | 'b'\n", 'type M =\n  | "a"\n  | "b";\n'),
    ("a.ts", "'a' | 'b'", "type M = 'a' | 'b'\n", 'type M =\n  | "a"\n  | "b";\n'),
    ("a.yml", "make test", "steps:\n  - run: make test\n", "steps:\n  - run: |\n      make test\n      make lint\n"),
    ("a.yml", "make test", "job:\n  run: make test\n", "job:\n  run: >-\n    make test\n"),
    ("a.css", "color: #FFF", "h1, h2 {\n  color: #FFF;\n}\np, b {\n  color: red;\n}\n", "h1,\nh2 {\n  color: #fff;\n}\np,\nb {\n  color: red;\n}\n"),
    ("a.md", "* Deploy *only* from main\\_line", "* Deploy *only* from main\\_line\n", "- Deploy _only_ from main_line\n"),
    ("a.md", "never on Fridays", "> We deploy, but never on Fridays.\n", "> We deploy, but never\n> on Fridays.\n"),
    ("a.json", '"tls": true', '{"a":{"tls":true},"b":{"tls":false}}', '{\n "a": {\n  "tls": true\n },\n "b": {\n  "tls": false\n }\n}\n'),
    ("a.go", "return ErrGone", "func f() error {\n\treturn ErrGone\n}\n", "func f() error {\n\treturn ErrGone\n\t*p = 1\n}\n"),
    ("a.py", "lock()", "def f():\n    lock()\n", "def f():\n    lock()\n    if x:\n        lock()\n"),
    ("a.js", "go(a)", "go(a)\n", "go(a)\n;[1].map(f)\n"),
    ("a.ts", "f(a)", "export const x = f(a)\n", "export const x: T = f(a) as T\n"),
    ("a.java", "void save(User u)", "class A {\n  void save(User u) {\n  }\n}\n", "class A {\n  @Tx\n  public void save(User u)\n      throws E {\n  }\n}\n"),
    ("a.tf", 'acl = "private"', 'resource "s3" "a" {\n  acl = "private"\n}\n', 'resource "s3" "b" {\n  acl    = "private"\n  bucket = "x"\n}\n'),
    ("a.py", "go(x)", "a = not b\ngo(x)\n", "a = not b\n# Do it.\ngo(x)\n"),
    ("a.html", "Birth date", "<th>\n  Birth date\n</th>\n", "<th>Birth date</th>\n"),
    ("a.vue", "{{ title }}", '<h3\n  class="a"\n>\n  {{ title }}\n</h3>\n<p\n  class="b"\n/>\n', '<h3 class="a">\n  {{ title }}\n</h3>\n<p\n  class="b"\n/>\n'),
    ("a.ts", "ttl: 60", "function f() {\n  a({\n    cache: {\n      ttl: 60,\n    },\n  })\n  b({\n    cache: null,\n  })\n}\n", "function f() {\n  a({ cache: { ttl: 60 } })\n  b({\n    cache: null,\n  })\n}\n"),
    ("a.css", "margin: 1rem", "h1 { margin: 1rem; }\na[href] { margin: 0; }\n", "h1 {\n  margin: 1rem;\n}\na[href] {\n  margin: 0;\n}\n"),
]  # fmt: skip
BREAKS = [
    ("a.py", 'x = "a"', 'x = "a"\n', 'x = "a" "b"\n'),
    ("a.py", 'x = "a"', 'x = "a"\n', 'x = (\n    "a"\n    f"{b}"\n)\n'),
    ("a.c", '"a"', 'f("a");\n', 'f("b" "a");\n'),
    ("a.py", "LIMIT = 30", "LIMIT = 30\n", "LIMIT = 300\n"),
    ("a.py", "LIMIT = 30", "LIMIT = 30\n", "MAX_LIMIT = 30\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = 45 * 60\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = 45.5\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = (\n    45\n    * 60\n)\n"),
    ("a.py", "n <", "ok = n < 5\n", "ok = n <= 5\n"),
    ("a.py", "u.is_admin", "ok = u.is_admin\n", "ok = not u.is_admin\n"),
    ("a.py", "u.is_admin", "ok = not u.is_admin\n", "ok = u.is_admin\n"),
    ("a.py", "u.is_admin", "ok = u.is_admin\n", "ok = u.is_admin or u.is_staff\n"),
    ("a.py", "u.is_admin", "ok = u.is_admin and a\n", "ok = u.is_admin or a\n"),
    ("a.py", "key = name", "key = name\n", "key = name.lower()\n"),
    ("a.py", "x = (a + b) * c", "x = (a + b) * c\n", "x = a + b * c\n"),
    ("a.py", 'join(", ")', 'join(", ")\n', 'join(",")\n'),
    ("a.py", '"a;b"', 'f("a;b")\n', 'f("a b")\n'),
    ("a.py", "verify(t)", "verify(t)\n", "# verify(t)\n"),
    ("a.py", "verify(t)", "def f():\n    verify(t)\n", 'def f():\n    """\n    verify(t)\n    """\n'),
    ("a.py", "verify(t)", "verify(t)\n", 'log("skipped verify(t)")\n'),
    ("a.py", "verify(t)", "def f():\n    verify(t)\ndef g():\n    pass\n", "def f():\n    pass\ndef g():\n    verify(t)\n"),
    ("a.py", "N = 3", "N = 3\n", "N = 4\n# Was N = 3\n"),
    ("a.ts", "isAdmin(u)", "if (isAdmin(u)) go()\n", "if (!(isAdmin(u))) go()\n"),
    ("a.ts", "lock()", "lock()\ngo()\n", "/*\nlock()\n*/\ngo()\n"),
    ("a.rb", "retry_on Timeout", "retry_on Timeout\n", "=begin\nretry_on Timeout\n=end\n"),
    ("a.rb", "retry_on Timeout", "retry_on Timeout\n", "retry_on Timeout unless test?\n"),
    ("a.sql", "NOT NULL", "CREATE TABLE u (e TEXT NOT NULL);\n", "CREATE TABLE u (e TEXT -- NOT NULL\n);\n"),
    ("a.svelte", "<Banner />", "<Banner />\n", "<!-- <Banner /> -->\n"),
    ("a.svelte", "track()", "<script>\n  track()\n</script>\n", "<script>\n  // track()\n</script>\n"),
    ("a.ipynb", "seed(42)", notebook("seed(42)"), notebook("# seed(42)", output="seed(42)")),
    ("Procfile", "web: gunicorn", "web: gunicorn app\n", "# web: gunicorn app\nweb: uvicorn app\n"),
    ("a.yml", "replicas: 3", STAGES.format(3, 1), STAGES.format(8, 3)),
    ("a.yml", "replicas: 3", STAGES.format(3, 3), STAGES.format(3, 1)),
    ("a.yml::prod", "replicas: 3", STAGES.format(3, 3), "staging:\n  replicas: 3\n"),
    ("a.yml", "node: 20", "node: 20\n", "node: 20-alpine\n"),
    ("a.toml", "port = 80", "[live]\nport = 80\n[test]\nport = 81\n", "[live]\nport = 443\n[test]\nport = 80\n"),
    ("a.json", '"tls": true', '{\n "a": {\n  "tls": true\n },\n "b": {\n  "tls": false\n }\n}\n', '{\n "a": {\n  "tls": false\n },\n "b": {\n  "tls": true\n }\n}\n'),
    ("a.md", "do not retry", "We do not retry.\n", "We do now retry.\n"),
    ("a.py", "secure=True", "def f():\n    a(secure=True)\n    b(secure=True)\n", "def f():\n    a(secure=True)\n    b(secure=False)\n"),
    ("a.sql", "NOT NULL", "CREATE TABLE u (\n  a INT NOT NULL,\n  b INT NOT NULL\n);\n", "CREATE TABLE u (\n  a INT,\n  b INT NOT NULL\n);\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = 60\nclass Test:\n    WAIT = 45\n"),
    ("a.yml", "replicas: 3", "prod:\n  replicas: 3\n", "prod:\n  replicas: 8\n  canary:\n    replicas: 3\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = (\n    45\n    - 5\n)\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = 45 \\\n    * 60\n"),
    ("a.py", "WAIT = 45", "WAIT = 45\n", "WAIT = (45) * 60\n"),
    ("a.py", "f(a, (b, c))", "f(a, (b, c))\n", "f(a, b, c)\n"),
    ("a.py", "x == (a or b)", "v = x == (a or b)\n", "v = x == a or b\n"),
    ("a.py", '["a", "b"]', 'x = ["a", "b"]\n', 'x = [\n    "a"\n    "b"\n]\n'),
    ("a.ts", "map(x => x.id)", "v.map(x => x.id)\n", "v.map(x => { x.id })\n"),
    ("a.scss", "shadow: none", "a {\n  shadow: none;\n}\n", "a {\n  // shadow: none;\n}\n"),
    ("a.md", "Run make deploy", "Run make deploy.\n", "<!--\nRun make deploy.\n-->\n"),
    ("a.html.erb", "render :banner", "<%= render :banner %>\n", "<!-- <%= render :banner %> -->\n"),
    ("a.tsx", "<Banner />", "const A = () => <div>\n  <Banner />\n</div>\n", "const A = () => <div>\n  {/* <Banner /> */}\n</div>\n"),
    ("a.tsx", "track()", "const A = () => <p>Don't</p>\ntrack()\nf('a')\n", "const A = () => <p>Don't</p>\n// track()\nf('a')\n"),
    ("a.vue", "track()", '<script setup lang="ts">\ntrack()\n</script>\n', '<script setup lang="ts">\n// track()\n</script>\n'),
    ("a.yml", "make lint", "run: |\n  make test\n  make lint\n", "run: |\n  make test\n  # make lint\n"),
    ("Makefile", "ruff check", "lint:\n\truff check .\n", "lint:\n\t# ruff check .\n"),
    ("Dockerfile", "USER app", "FROM a\nUSER app\n", "FROM a\n#USER app\n"),
    ("a.py", "AND live", "q = '''\nSELECT 1 WHERE a\nAND live\n'''\n", "q = '''\nSELECT 1 WHERE a\n-- AND live\n'''\n"),
    ("a.py", "verify(t)", "def f():\n    x = 1\n    verify(t)\n", "def f():\n    x = 1\n    s = '''\n    verify(t)\n    '''\n"),
    ("a.go", "verify(t)", "func f() {\n\tverify(t)\n}\n", "func f() {\n\t//verify(t)\n}\n"),
    ("a.ini", "debug = on", "[a]\ndebug = on\n", "[a]\n; debug = on\n"),
    ("tsconfig.json", '"strict": true', '{\n "strict": true\n}\n', '{\n // "strict": true\n}\n'),
    ("a.cs", "[Authorize]", "class A\n{\n    [Authorize]\n    void F() {}\n}\n", "class A\n{\n    //[Authorize]\n    void F() {}\n}\n"),
    ("a.rs", "#[cfg(test)]", "#[cfg(test)]\nmod a;\n", "// #[cfg(test)]\nmod a;\n"),
    ("a.c", "#define A 30", "#define A 30\n", "#define A 30 * 60\n"),
    ("a.go", "//go:embed a", "//go:embed a\nvar A string\n", "// //go:embed a\nvar A string\n"),
    ("a.py", '"a.b"', 'f("a.b")\n', 'f("a.#b")\n'),
    ("a.py", '"a,"', 'f("a,")\n', 'f("a")\n'),
    ("a.yml", "image: node", "image: node\n", "image: node:20\n"),
    ("a.yml", "node: 20", "node: 20\n", "node: 20.1\n"),
    ("a.py", "5", "x = 5\n", "x = -5\n"),
    ("a.py", "x = 5", "x = 5\n", "x == 5\n"),
    ("a.ts", "isAdmin(u)", "if (isAdmin(u)) go()\n", "if (!auth.isAdmin(u)) go()\n"),
    ("a.py", "is_admin", "if u.is_admin:\n    go()\n", "if not u.is_admin:\n    go()\n"),
    ("a.rb", "if admin?", "go if admin?\n", "go if admin? || staff?\n"),
    ("a.rs", "check(u)?", "check(u)?;\n", "check(u)?.or(x);\n"),
    ("a.py", "x = {1: 2}", "x = {1: 2}\n", "x = {1: 2} | more\n"),
    ("a.py", 'x = "a"', 'x = "a"\n', 'x = "a" + b\n'),
    ("a.rb", "if ok", "go if ok\n", "go if ok?\n"),
]  # fmt: skip


@pytest.fixture
def memory(repo):
    return pumice.Memory(repo.root)


@pytest.mark.parametrize(
    ("file", "quote", "before", "after", "holds"),
    [(*case, True) for case in HOLDS] + [(*case, False) for case in BREAKS],
)
def test_a_quote_breaks_only_when_what_it_says_has_changed(
    memory, repo, file, quote, before, after, holds
):
    path = file.partition("::")[0]
    repo.write(path, before)
    memory.remember("A claim.", evidence={"file": file, "quote": quote})
    assert memory.list().withheld == []

    repo.write(path, after)

    assert [item.reason for item in memory.list().withheld] == ([] if holds else ["source-changed"])


def test_of_two_copies_the_one_that_the_text_names_is_meant(memory, repo):
    repo.write("a.yml", STAGES.format(3, 3))
    memory.remember("Staging runs three.", evidence=[("a.yml", "replicas: 3")])

    repo.write("a.yml", STAGES.format(8, 3))

    assert memory.list().results[0].evidence == [("a.yml", "replicas: 3", 4, "staging")]


def test_a_notebooks_quote_has_its_line_in_the_file(memory, repo):
    repo.write("a.ipynb", text := notebook("import x", "seed(42)", output="done"))
    memory.remember("Runs are seeded.", evidence=[("a.ipynb", "seed(42)")])

    assert "seed(42)" in text.split("\n")[memory.list().results[0].evidence[0].line - 1]


def test_a_word_that_the_quote_cuts_is_completed(memory, repo):
    repo.write("a.py", 'fail("The name is already taken")\n')

    memory.remember("Names are unique.", evidence=[("a.py", "ame is alrea")])

    assert memory.list().results[0].evidence[0].quote == "name is already"


@pytest.mark.parametrize(
    "quote",
    [
        "TIMEOUT = 3",
        "timeout: 30 TIMEOUT",
        "TIMEOUT = 60",
        "TIMEOUT = ...",
        "2: TIMEOUT = 30",
        "     2→TIMEOUT = 30",
        "+TIMEOUT = 30",
        "`TIMEOUT = 30`",
    ],
)
def test_a_misquote_is_refused_with_the_nearest_line(memory, repo, quote):
    repo.write("a.py", "RETRIES = 3\nTIMEOUT = 30\n")

    with pytest.raises(InvalidAnchor, match="line 2: `TIMEOUT = 30`"):
        memory.remember("Calls time out.", evidence=[("a.py", quote)])

    assert memory.list().results == []


def test_a_quote_in_another_place_is_refused_with_that_place(repo):
    repo.write("a.yml", STAGES.format(3, 1))

    with pytest.raises(InvalidAnchor, match=r"but not in live.*a\.yml::prod"):
        pumice.Memory(repo.root).remember("Three run.", evidence=[("a.yml::live", "replicas: 3")])
