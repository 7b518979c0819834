"""Faults that search tools are known for. The notes are invented, and model-written."""

import json
import shutil
import unicodedata
from pathlib import Path

import pytest
from support import snapshot

from pumice import Vault

CASES = sorted((Path(__file__).parent / "cases").iterdir())
DISTRACTORS = {"Lunch.md": "Soup on Monday.", "Desk.md": "The lamp needs a new bulb."}
# The query, the note that must come first, and its rivals.
MORE_CASES = {
    "crlf": ("pager rota", "---\r\ntitle: Pager rota\r\n---\r\nWeekly.\r\n", "A rota for a pager."),
    "fence-ends-file": ("pager rota", "---\ntitle: Pager rota\n---", "The pager broke."),
    "alias": ("k8s", "---\naliases: [k8s]\n---\nClusters.", "Nine eights."),
    "template": ("standup agenda", "---\ndate: {{date}}\n---\nStandup agenda.", "An agenda."),
    "unclosed-properties": ("tape drive", "---\ntitle: x\nThe tape drive jams.", "Drive home."),
    "nested-title": ("tape drive", "---\ntitle: {a: b}\n---\nThe tape drive jams.", "Drive."),
    "nfd": ("résumé", unicodedata.normalize("NFD", "Send the résumé."), "Send the form."),
    "korean": ("배포", "금요일에는 배포를 하지 않는다.", "회의는 월요일이다."),
    "latin-in-cjk": ("redis", "我们用Redis做缓存。", "我们用磁盘。"),
    "flag": ("--dry-run", "Pass --dry-run first.", "Run until the paint is dry."),
    "brackets": ("items[0] (*", "Never read items[0] blindly.", "Nothing here."),
    "error-code": ("E0502", "The build stops with E0502.", "The build stops with E0520."),
    "nul": ("tape drive", "The tape\0 drive jams.", "Drive home."),
    "version-mark": ("v2.4", "We run 2.4 in production.", "v2 is old, with 4 hosts left."),
    "marked-version": ("2.4", "We run v2.4 in production.", "We run 4.2 in production."),
    "port": ("localhost:8080", "Open http://localhost:8080/admin.", "localhost:3000, not 8080."),
    "address": ("10.0.0.12", "Open http://10.0.0.12/admin.", "Host 10.0.12.0 is down."),
    "short-hash": ("a1b2c3d", "Commit a1b2c3d4e5f60718293a broke it.", "Commit 9f8e7d6 is fine."),
    "russian": ("сервер", "Перезапуск сервера ночью.", "Обед в полдень."),
    "dingbat": ("✅", "Backups ✅", "Backups"),
    "stop-word-title": ("about me", "# About me\nA gardener.", "It is about lunch, for me."),
    "comment": ("tape drive", "The tape jams.", "%% tape drive %% <!-- tape drive --> Fine."),
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_the_expected_note_ranks_first_and_the_folder_is_untouched(case, tmp_path):
    expected = json.loads((case / "case.json").read_bytes())
    folder = shutil.copytree(case / "vault", tmp_path / "vault")
    before = snapshot(folder), sorted(folder.rglob("*"))

    first = Vault(folder).search(expected["query"]).results[0]

    assert first.path == expected["expect_path"]
    assert (folder / first.path).is_file()
    assert Vault(folder).read(first.path).file == first.file
    assert (snapshot(folder), sorted(folder.rglob("*"))) == before


@pytest.mark.parametrize(("query", "answer", "rival"), MORE_CASES.values(), ids=MORE_CASES)
def test_a_note_outranks_its_rival(notes, query, answer, rival):
    for path, text in {**DISTRACTORS, "n1.md": rival, "n2.md": answer}.items():
        notes.write(path, text)

    assert notes.paths(query)[0] == "n2.md"
