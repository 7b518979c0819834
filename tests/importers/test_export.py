from pathlib import Path

from support import edit, snapshot


def view(pumice):
    listed = pumice.json("list", "--all")
    shown = [(m["id"], m["body"], m["freshness"], m["created"]) for m in listed["results"]]
    handoffs = [handoff["id"] for handoff in pumice.json("handoff")["results"]]
    return sorted(shown), sorted((m["id"], m["reason"]) for m in listed["withheld"]), handoffs


def test_export_then_connect_round_trips(pumice, shop, tmp_path, monkeypatch):
    anchored = pumice.json("remember", "Prices are cents.", "--anchor", "money.py::to_cents")
    shop.edit("money.py", "100", "100.0")
    pumice.json("confirm", anchored["id"])
    pumice.json("revise", pumice.json("remember", "Ship Monday.")["id"], "--text", "Ship Friday.")
    pumice.json("retire", pumice.json("remember", "Fax orders.")["id"])
    edit(pumice.json("remember", "Vans are red.")["file"], "red.", "blue.")
    Path(anchored["file"]).with_name("Typed.md").write_text("Typed by hand.", encoding="utf-8")
    handoff = '{"title": "T", "summary": "S", "next_steps": ["N"]}'
    pumice.json("handoff", "--input", "-", stdin=handoff)
    before = view(pumice)

    pumice.json("export", tmp_path / "out")
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "second"))
    pumice.json("connect", tmp_path / "out")

    assert view(pumice) == before
    assert list(map(len, before)) == [4, 1, 1]


def test_nothing_private_is_exported(pumice, tmp_path):
    pumice.json("remember", "Private taste.", "--personal")
    pumice.json("remember", "Private setup.", "--local")
    pumice.json("forget", pumice.json("remember", "Private slip.")["id"], "--yes")
    edit(pumice.json("remember", "Shared.")["file"], "annotations\n", "annotations\nPrivate aside")

    assert len(pumice.json("export", tmp_path / "out")["skipped"]) == 1
    written = b"".join(data for data, _ in snapshot(tmp_path / "out").values())
    assert b"Shared." in written
    assert b"Private" not in written


def test_export_overwrites_nothing_and_a_preview_writes_nothing(pumice, tmp_path):
    out = tmp_path / "out"
    pumice.json("remember", "First.")
    pumice.json("remember", "Second.")
    assert (pumice.json("export", out, "--dry-run")["exported"], out.exists()) == (2, False)
    pumice.json("export", out)
    edit(next(out.rglob("first*")), "annotations\n", "annotations\nMine")
    before = snapshot(out)

    again = pumice.json("export", out)

    assert (again["exported"], again["unchanged"], len(again["skipped"])) == (0, 1, 1)
    assert snapshot(out) == before


def test_what_nobody_kept_is_not_exported(pumice, tmp_path, monkeypatch):
    def learn(text):
        return pumice.json("remember", text, "--learned")["id"]

    learn("Wombat caches.")
    pumice.json("retire", learn("Wombat sleeps by day."))
    pumice.json("revise", learn("Wombat digs on Monday."), "--text", "Ship Friday.")
    pumice.json("retire", pumice.json("revise", learn("Wombat eats."), "--text", "Fax it.")["id"])
    pumice.json("keep", learn("Prices are cents."))

    [skipped] = pumice.json("export", tmp_path / "out")["skipped"]

    assert "kept" in skipped["reason"]
    assert "wombat" not in str(snapshot(tmp_path / "out")).lower()
    monkeypatch.setenv("PUMICE_HOME", str(tmp_path / "second"))
    pumice.json("connect", tmp_path / "out")
    assert sorted(body for _, body, _, _ in view(pumice)[0]) == [
        "Prices are cents.",
        "Ship Friday.",
    ]


def test_replaced_text_is_exported_only_if_it_was_shared(pumice, tmp_path):
    pumice.json("revise", pumice.json("remember", "Wombat digs.")["id"], "--text", "Ship Friday.")
    pumice.json("retire", pumice.json("remember", "Wombat sleeps.")["id"])
    (tmp_path / "team").mkdir()
    pumice.json("connect", tmp_path / "team")
    pumice.json("revise", pumice.json("remember", "Vans are red.")["id"], "--text", "Vans go.")

    pumice.json("export", tmp_path / "out")

    written = str(snapshot(tmp_path / "out")).lower()
    assert "wombat" not in written
    assert "ship friday" in written and "vans are red" in written
