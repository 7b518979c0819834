import io
import json
import random
import tracemalloc
from pathlib import Path

import pytest

from pumice.agents.transcripts import HOSTS, last_turn, reader_for
from pumice.agents.transcripts.bookmark import Bookmark
from pumice.agents.transcripts.lines import records
from pumice.agents.transcripts.tally import Tally

SAMPLES = Path(__file__).parent / "transcripts"
NEVER = float("inf")


def lines(*items):
    return b"".join(json.dumps(item).encode() + b"\n" for item in items)


def asked(said):
    return {"type": "user", "message": {"content": said}}


@pytest.fixture
def read(tmp_path):
    """Read on from the saved bookmark, as a new hook would."""
    checkout = str(Path("/home/dev/shop").resolve())

    def run(host, data, deadline=NEVER):
        empty = Tally(checkout, checkout)
        bookmark = Bookmark(tmp_path / "mark", io.BytesIO(data), reader_for(host), empty)
        bookmark.advance(deadline)
        bookmark.save()
        return bookmark.tally

    return run


@pytest.mark.parametrize(
    ("host", "name", "counts", "modified"),
    [
        ("claude-code", "claude-code", (3, 8, 1200), {"cart.py", "NOTES.md"}),
        ("codex", "codex", (3, 7, 301_100), {"cart.py", "NOTES.md"}),
        ("codex", "codex-code-mode", (1, 5, 300), {"cart.py"}),
        ("gemini-cli", "gemini-cli", (2, 7, 1000), {"cart.py", "NOTES.md"}),
    ],
)
def test_a_real_session_is_counted_right_however_it_arrives(read, host, name, counts, modified):
    data = (SAMPLES / f"{name}.jsonl").read_bytes()
    for end in sorted(random.Random(1).sample(range(len(data)), 40)):
        read(host, data[:end])
    in_pieces = read(host, data)
    with_bom_and_crlf = read(host, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"))

    for tally in (in_pieces, with_bom_and_crlf):
        assert (tally.prompts, tally.tool_calls, tally.tokens[0]) == counts
        assert (set(tally.read), set(tally.modified)) == ({"cart.py"}, modified)
        assert tally.outcome == "complete"


def test_cursor_is_read_without_ids_or_results(read):
    edit = {"type": "tool_use", "name": "Write", "input": {"path": "a.py"}}
    data = lines(
        {"role": "user", "message": {"content": [{"text": "<user_query>Go</user_query>"}]}},
        {"role": "assistant", "message": {"content": [edit, edit]}},
        {"type": "turn_ended", "status": "aborted"},
    )

    tally = read("cursor", data)

    assert (tally.prompts, tally.tool_calls, list(tally.modified)) == (1, 2, ["a.py"])
    assert tally.outcome == "interrupted"


def test_a_missed_deadline_still_makes_progress_and_a_replaced_file_starts_over(read):
    data = lines(asked("one"), asked("two"), asked("three"))

    assert [read("claude-code", data, 0).prompts for _ in range(4)] == [1, 2, 3, 3]
    assert read("claude-code", lines(asked("one"))).prompts == 1
    assert read("claude-code", lines(asked("x" * 99), asked("two"))).prompts == 2


@pytest.mark.parametrize("host", HOSTS)
def test_records_with_values_of_the_wrong_type_are_passed_over(read, host):
    chance = random.Random(2)

    def mangled(value):
        if chance.random() < 0.08:
            return chance.choice([None, 7, "x\0", [], {}, [[]], True])
        if isinstance(value, dict):
            return {key: mangled(item) for key, item in value.items()}
        return [*map(mangled, value)] if isinstance(value, list) else value

    real = [json.loads(x) for f in sorted(SAMPLES.iterdir()) for x in f.read_bytes().splitlines()]
    data = b"\xff\n" + b"[" * 9999 + b"\n" + lines(*map(mangled, real * 10))

    assert read(host, data).prompts <= 90


@pytest.mark.parametrize("filler", ["x", '\\"é\n', "\\"])
def test_a_huge_line_counts_and_is_never_held_whole(tmp_path, filler):
    file = tmp_path / "t.jsonl"
    file.write_bytes(lines({"a": filler * (20_000_000 // len(json.dumps(filler)[1:-1])), "b": 1}))

    tracemalloc.start()
    with file.open("rb") as opened:
        [(record, end)] = records(opened)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert (record["b"], end) == (1, file.stat().st_size)
    assert peak < 8_000_000


def test_the_last_turn_leaves_out_what_hooks_said(tmp_path):
    gemini = last_turn("gemini-cli", str(SAMPLES / "gemini-cli.jsonl"))
    file = tmp_path / "t.jsonl"
    prompt = asked("<pumice-memory>Old.</pumice-memory> Go on")
    file.write_bytes(lines(prompt, *[{"type": "other", "pad": "x" * 9999}] * 99))

    assert gemini == ("How many tests are there?", "Done.")
    assert last_turn("claude-code", str(file)) == ("Go on", "")
    assert last_turn("codex", str(tmp_path / "missing")) == ("", "")
