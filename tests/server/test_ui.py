import html
import re
from pathlib import Path
from urllib.parse import quote, urlencode, urlsplit

import pytest
from serving import serving
from support import edit
from viewing import fork, viewing

from pumice import Memory, Vault
from pumice.server.ui.markup import note_html

SHOP = "example.com/acme/shop"
IN_SHOP = f"project={quote(SHOP, safe='')}"


class Visitor:
    """Signs in as a browser does, and then sends only the cookie."""

    def __init__(self, server, token=None):
        self.server = server
        self.signed_in = server.request("GET", f"/t/{token or server.token}/ui/", token="")
        self.cookie = self.signed_in.headers["set-cookie"].partition(";")[0]

    def get(self, path):
        return self.server.request("GET", path, token="", Cookie=self.cookie)

    def text(self, path):
        answer = self.get(path)
        assert answer.status == 200, answer.body
        return html.unescape(answer.body.decode())

    def form(self, path):
        """Return the hidden fields of the page's forms."""
        return dict(re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', self.text(path)))

    def post(self, path, fields, **headers):
        body = urlencode(fields)
        return self.server.request("POST", path, body, token="", Cookie=self.cookie, **headers)

    def press(self, path, button, **typed):
        return self.post(path, self.form(path) | {"do": button} | typed)


@pytest.fixture
def memory(shop):
    shop.git("remote", "add", "origin", f"https://{SHOP}.git")
    return Memory(shop.root)


@pytest.fixture
def stale(memory, shop):
    saved = memory.remember("Money is cents.", anchors="money.py::to_cents")
    shop.edit("money.py", "amount * 100", "amount * 1000")
    return saved


@pytest.fixture
def owner(memory, shop):
    with viewing(shop.root) as server:
        yield Visitor(server)


@pytest.fixture
def server():
    with serving() as started:
        yield started


def test_signing_in_trades_the_token_in_the_url_for_a_cookie(owner, home):
    server, headers = owner.server, owner.signed_in.headers

    assert (owner.signed_in.status, headers["location"]) == (303, "/ui/")
    assert "HttpOnly" in headers["set-cookie"] and "SameSite=lax" in headers["set-cookie"]
    assert owner.cookie.startswith(f"pumice_{urlsplit(server.url).port}=")
    assert "default-src 'none'" in owner.get("/ui/").headers["content-security-policy"]
    assert server.token not in owner.text("/ui/")
    assert server.request("GET", "/ui/", token="").status == 401
    assert not (home / "state" / "server.sqlite").exists()


def test_the_owner_sees_diffs_personal_memories_sessions_and_obsidian_links(
    owner, memory, stale, shop
):
    memory.remember("I like short answers.", personal=True)
    Vault(project=shop.root).write_agent_session({"agent_type": "codex", "goal": "Fix rounding"})

    assert "I like short answers" in owner.text("/ui/?q=short+answers")
    assert "+    return round(amount * 1000)" in owner.text("/ui/review")
    assert f"obsidian://open?path={quote(stale.file, safe='')}" in owner.text("/ui/review")
    assert "Fix rounding" in owner.text("/ui/sessions")


def test_the_review_names_the_instruction_that_is_out_of_date(owner, pumice, shop):
    shop.write("AGENTS.md", "# Shop\n\nPrices are integer cents.\n")
    quotes = ("--evidence", "money.py", "amount * 100", "--evidence", "AGENTS.md", "integer cents")
    pumice.json("remember", "Prices are cents.", *quotes)
    shop.edit("money.py", "100", "1000")

    assert "The instruction at AGENTS.md:3 may now be out of date." in owner.text("/ui/review")


def test_code_that_changed_after_the_diff_was_shown_is_not_confirmed(owner, memory, stale, shop):
    shown = owner.form("/ui/review") | {"do": "confirm"}
    shop.edit("money.py", "1000", "10")

    refused = owner.post("/ui/review", shown)

    assert refused.status == 409 and b"amount * 10)" in refused.body
    assert owner.press("/ui/review", "confirm").status == 303
    assert memory.show(stale.id).state == "anchored"


def test_a_refused_revision_keeps_what_was_typed(owner, memory):
    first = memory.remember("Money is cents.")
    page = f"/ui/memory?id={first.id}"
    outdated = owner.form(page)
    unknown = {"csrf": outdated["csrf"], "id": "zz"}
    memory.revise(first.id, "Money is pence.")

    stale = owner.post(page, outdated | {"do": "revise", "body": "</textarea> Yen"})
    empty = owner.press(page, "revise", body=" ", title="My title")
    gone = owner.post("/ui/memory?id=zz", unknown | {"do": "revise", "body": "Yen"})

    assert stale.status == 409 and b"&lt;/textarea&gt; Yen</textarea>" in stale.body
    assert b"Money is pence." in stale.body
    assert empty.status == 400 and b"The text is empty" in empty.body
    assert b'value="My title"' in empty.body
    assert gone.status == 404 and b"Yen</textarea>" in gone.body
    assert memory.show(first.id).body == "Money is pence."


def test_saving_the_editor_untouched_changes_nothing(owner, memory):
    saved = memory.remember("Money is cents.\nAlways.", anchors="money.py:1-2")
    typed = {"title": "", "body": "Money is cents.\r\nAlways.", "anchors": "money.py:1-2"}

    done = owner.press(f"/ui/memory?id={saved.id}", "revise", **typed)

    assert "Nothing was changed" in owner.text(done.headers["location"])
    assert memory.show(saved.id).id == saved.id


def test_the_editor_has_the_cues_and_changes_them(owner, memory):
    saved = memory.remember("Use uv.", when=["</textarea> add one"], applies_to="*.toml")
    page = f"/ui/memory?id={saved.id}"
    assert b"&lt;/textarea&gt; add one</textarea>" in owner.get(page).body

    owner.press(page, "revise", body="Use uv.", when="one\r\n\r\ntwo\r\n", applies_to="*.toml")

    shown = memory.show(saved.id)
    assert (shown.when, shown.applies_to) == (["one", "two"], ["*.toml"])


def test_a_revision_says_that_a_credential_was_removed(owner, memory):
    saved = memory.remember("Deploy by hand.")

    done = owner.press(f"/ui/memory?id={saved.id}", "revise", body=f"Use ghp_{'a1B2' * 9}")

    assert "A credential was removed" in owner.text(done.headers["location"])


def test_anchors_are_typed_from_the_root_wherever_the_command_was_started(memory, stale, shop):
    with viewing(shop.write("docs/a.md", "").parent) as server:
        page = f"/ui/memory?id={stale.id}"
        Visitor(server).press(page, "revise", body="Cents.", anchors="money.py::label\r\n")

    assert memory.show(stale.id).anchors == ["money.py::label"]


def test_a_form_from_elsewhere_changes_nothing(owner, memory, stale):
    fields = owner.form("/ui/review") | {"do": "retire"}

    assert owner.post("/ui/review", fields | {"csrf": "é"}).status == 403
    assert owner.post("/ui/review", {"do": "retire", "id": stale.id}).status == 403
    assert owner.post("/ui/review", fields, Origin="http://127.0.0.1").status == 403
    assert memory.show(stale.id).state == "source-changed"


def test_paging_reaches_every_memory_once(owner, memory):
    saved = memory.remember_many([{"body": f"Queue {n} holds invoices."} for n in range(60)])

    for asked in ("", "q=invoices&"):
        pages = "".join(owner.text(f"/ui/?{asked}page={number}") for number in (1, 2, 3))
        assert sorted(re.findall(r"memory\?id=(\w+)", pages)) == sorted(s.memory for s in saved)
    for page in ("0", "-1", "x", "999", "9" * 5000):
        assert "holds invoices" in owner.text(f"/ui/?page={page}")


def test_a_damaged_a_deleted_and_a_conflicting_memory_can_be_opened(owner, memory):
    saved = [memory.remember(f"Port {n}.", key="port", value=n) for n in "1234"]
    memory.list()
    edit(saved[0].file, "Port 1.\n", "<<<<<<< ours\nA\n=======\nB\n>>>>>>> theirs\n")
    Path(saved[1].file).unlink()

    for item in memory.review().items:
        assert f"badge {item.reason}" in owner.text(f"/ui/memory?id={item.memory}")
    assert all(f"badge {r}" in owner.text("/ui/review") for r in ("damaged", "conflict"))


def test_a_token_sees_no_code_path_session_or_personal_memory(server, memory, stale, tmp_path):
    memory.remember("Okapi is personal.", personal=True)
    memory.remember("Okapi was learned.", learned=True)
    memory.handoff("Rounding", "Half done.", "Finish it.")
    visitor = Visitor(server)

    paths = ("?", "review?", "learned?", "handoffs?", f"memory?id={stale.id}&", "?q=okapi&")
    pages = "".join(visitor.text(f"/ui/{path}{IN_SHOP}") for path in paths)

    assert SHOP in visitor.text("/ui/")
    assert "Money is cents." in pages and "Half done." in pages
    assert not [x for x in ("Okapi", "round(", "obsidian:", '"seen"', tmp_path.name) if x in pages]
    assert visitor.get(f"/ui/sessions?{IN_SHOP}").status == 404


def test_a_token_resolves_a_fork(server, memory):
    id = fork(memory, "Money is cents.", "Money is pence.", "Money is yen.")
    visitor, page = Visitor(server), f"/ui/memory?id={id}&{IN_SHOP}"

    assert visitor.text(page).count('class="side"') == 2
    assert visitor.press(page, "revise", body="Euros.", anchors="money.py").status == 403
    assert visitor.press(page, "revise", body="Money is euros.").status == 303
    assert [hit.title for hit in memory.list().results] == ["Money is euros"]


def test_a_token_goes_no_further_than_it_was_granted(server, memory, stale, pumice):
    reader = Visitor(server, pumice.json("token", "create", "--read-only")["token"])
    outsider = Visitor(server, pumice.json("token", "create", "--project", "other")["token"])
    page = f"/ui/memory?id={stale.id}&{IN_SHOP}"

    assert 'method="post"' not in reader.text(page)
    refused = reader.post(page, {"do": "retire", "id": stale.id})
    assert refused.status == 403 and b"token is read-only" in refused.body
    assert SHOP not in outsider.text("/ui/")
    assert outsider.get(page).status == 403
    assert memory.show(stale.id).state == "source-changed"


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("Use `a<b` and List<T>", "Use <code>a&lt;b</code> and List&lt;T&gt;"),
        ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ("[x](javascript:alert(1))", '<a rel="noopener noreferrer">x</a>'),
        ("[x](/t/other/ui/)", '<a rel="noopener noreferrer">x</a>'),
        ("[[Page|x]]", '<a rel="noopener noreferrer">x</a>'),
        (
            "é ![x](https://example.com/a.png)",
            'é <a href="https://example.com/a.png" rel="noopener noreferrer">x</a>',
        ),
    ],
)
def test_a_note_can_neither_run_nor_load_anything(markdown, expected):
    assert note_html(markdown).strip() == f"<p>{expected}</p>"


def test_a_page_shows_the_quotes_as_text_and_an_edit_keeps_them(memory, owner, shop):
    shop.write("page.html", "<p>\n<b>Total</b>\n")
    saved = memory.remember("Totals are bold.", evidence=[("page.html", "<b>Total</b>")])
    page = f"/ui/memory?id={saved.id}"

    assert b"page.html:2</span><code>&lt;b&gt;Total" in owner.get(page).body
    owner.press(page, "revise", body="A total is bold.", anchors="")

    shown = memory.show(saved.id)
    assert (shown.body, shown.evidence[0].quote) == ("A total is bold.", "<b>Total</b>")


def test_what_was_learned_is_labelled_in_the_list_and_on_its_page(owner, memory):
    def labels():
        pages = ("/ui/", f"/ui/memory?id={saved.id}")
        return [owner.get(page).body.count(b">learned</span>") for page in pages]

    saved = memory.remember("Deploy on Tuesdays.", learned=True)
    assert labels() == [1, 1]

    memory.keep(saved.id)
    assert labels() == [0, 0]
