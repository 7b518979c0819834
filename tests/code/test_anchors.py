"""Making anchors, and reading them back."""

import os

import pytest

from pumice.code.anchors import Anchor, mentioned_paths, parse_anchor
from pumice.errors import InvalidAnchor

CART = (
    "class Cart:\n    def total(self): pass\n    def add(self): pass\n\n"
    "class Order:\n    def total(self): pass\n    def ship(self): pass\n\ndef ship(): pass\n"
)


@pytest.fixture(autouse=True)
def cart(repo):
    return repo.write("src/cart.py", CART)


@pytest.mark.parametrize(
    ("spec", "target"),
    [
        ("src/cart.py", "src/cart.py"),
        ("./src/cart.py:2", "src/cart.py:2-2"),
        ("src\\cart.py:1-3", "src/cart.py:1-3"),
        ("src/cart.py::add", "src/cart.py::Cart.add"),
        ("src/cart.py::Order::total()", "src/cart.py::Order.total"),
        ("src/cart.py::ship", "src/cart.py::ship"),
    ],
)
def test_what_is_typed_is_stored_in_one_form(code, spec, target):
    anchor = code.anchor(spec)

    assert anchor.target == target
    assert parse_anchor(str(anchor)) == anchor


def test_a_path_is_absolute_or_starts_from_the_working_directory_or_the_root(repo, code, cart):
    for spec in (str(cart), "cart.py", "../src/cart.py", "src/cart.py"):
        assert code.anchor(spec, cart.parent).path == "src/cart.py"
    assert code.relative("new.py", cart.parent) == "src/new.py"
    assert code.relative("src/new.py", cart.parent) == "src/new.py"
    assert code.relative("../new.py", repo.root) is None


def test_a_path_may_hold_spaces_and_any_script(repo, code):
    repo.write("my docs/说明 1.md", "text\n")
    anchor = code.anchor("my docs/说明 1.md:1")

    assert code.check(parse_anchor(str(anchor)), "")[:2] == ("match", anchor)


@pytest.mark.parametrize(
    ("spec", "complaint"),
    [
        ("src/cart.py::total", "fits several.*Cart.total, Order.total"),
        ("src/cart.py::Cart.totl", "nearest names are: Cart.total"),
        ("notes.txt::a", "Quote the code as evidence instead"),
        ("src/cart.py::", "not an anchor"),
        ("src/cart.py\0", "not an anchor"),
        ("", "not an anchor"),
        ("src/cart.py:0", "not a range"),
        ("src/cart.py:3-2", "not a range"),
        ("src/cart.py:9-10", "up to 9"),
        ("src/cart.py:4", "blank"),
        ("logo.png:1", "binary"),
        ("wide.py::Cart", "UTF-16"),
        ("src/cart.py#L2", "Write path, path::Symbol or"),
        ("src/cart.py::()", "not an anchor"),
        ("src", "folder"),
        (".", "folder"),
        ("src/gone.py", "Cannot read"),
        ("../outside.py", "outside the checkout"),
        (".git/HEAD", "belongs to git"),
        (".ENV.local", "environment file"),
        ("huge.txt", "10 MiB"),
    ],
)
def test_a_bad_anchor_is_refused_with_the_reason(repo, code, spec, complaint):
    repo.write("wide.py", CART.encode("utf-16"))
    for path in ("notes.txt", ".ENV.local", "../outside.py"):
        repo.write(path, "a = 1\n")
    repo.write("logo.png", b"\x89PNG\0\n")
    os.truncate(repo.write("huge.txt", ""), 11 << 20)

    with pytest.raises(InvalidAnchor, match=complaint):
        code.anchor(spec)


def test_a_link_does_not_lead_out_of_the_checkout_or_to_secrets(repo, code, cart):
    anchor = code.anchor("src/cart.py")
    cart.rename(repo.root.parent / "cart.py")
    cart.symlink_to(repo.root.parent / "cart.py")
    (repo.root / "settings").symlink_to(repo.write("prod.env", "A=1\n"))
    (repo.root / ".env").symlink_to(repo.write("secrets", "A=1\n"))

    assert code.check(anchor, "").state == "missing"
    for spec in ("src/cart.py", "settings", ".env"):
        with pytest.raises(InvalidAnchor):
            code.anchor(spec)


@pytest.mark.parametrize(
    "target",
    ["/etc/a", "C:/a", "../a", "a/../b", "a\\b", ".GIT/config", "a/.Env", ".env.", "a\nb", "a:0-1"],
)
def test_a_stored_anchor_is_validated_too(target):
    with pytest.raises(InvalidAnchor):
        parse_anchor(f"{target} s1:0123456789abcdef")


def test_a_stored_anchor_needs_a_fingerprint():
    with pytest.raises(InvalidAnchor, match="no fingerprint"):
        parse_anchor("my notes.txt")


@pytest.mark.parametrize("spec", ["src/cart.py", "src/cart.py:1", "src/cart.py::Cart"])
def test_an_unknown_scheme_never_matches(code, spec):
    stored = str(code.anchor(spec)).replace(" s1:", " s9:").replace(" s2:", " s9:")

    assert code.check(parse_anchor(stored), "").state == "changed"


def test_prose_mentions_paths():
    text = (
        "See src/a.py:12, `cart.py::Cart`, .\\b\\c.ts (e.g. v1.2 and/or https://x.org/d.js). End."
    )

    assert mentioned_paths(text) == {"src/a.py", "cart.py", "b/c.ts"}


def test_a_whole_file_anchor_points_out_the_symbols_that_the_text_names(code):
    text = "Cart.total rounds, and so does basket.add(). See src/cart.py."

    assert code.lasting_symbols(Anchor("src/cart.py"), text) == [
        "src/cart.py::Cart.total",
        "src/cart.py::Cart.add",
    ]
    assert code.lasting_symbols(Anchor("src/cart.py", "Cart"), text) == []
