import io
import json
import random
import tracemalloc
from pathlib import Path

import pytest
from agent_machine import mangled

from pumice.agents.hosts.transcripts import HOSTS, last_turn, reader_for
from pumice.agents.transcripts.bookmark import Bookmark
from pumice.agents.transcripts.lines import records
from pumice.agents.transcripts.tally import Tally

SAMPLES = Path(__file__).parent / "transcripts"
NEVER = float("inf")
WRITE = {"type": "tool_use", "name": "Write", "input": {"path": "a.py"}}
CURSOR = [
    {"role": "user", "message": {"content": [{"text": "<user_query>Go</user_query>"}]}},
    {"role": "assistant", "message": {"content": [WRITE, WRITE]}},
    {"type": "turn_ended", "status": "aborted"},
]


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
    tally = read("cursor", lines(*CURSOR))

    assert (tally.prompts, tally.tool_calls, list(tally.modified)) == (1, 2, ["a.py"])
    assert tally.outcome == "interrupted"


def test_a_missed_deadline_still_makes_progress_and_a_replaced_file_starts_over(read):
    data = lines(asked("one"), asked("two"), asked("three"))

    assert [read("claude-code", data, 0).prompts for _ in range(4)] == [1, 2, 3, 3]
    assert read("claude-code", lines(asked("one"))).prompts == 1
    assert read("claude-code", lines(asked("x" * 99), asked("two"))).prompts == 2


def test_what_gemini_writes_again_after_a_compression_is_not_counted_again(read):
    data = (SAMPLES / "gemini-cli-compressed.jsonl").read_bytes()

    assert read("gemini-cli", data).prompts == 3


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("seed", range(3))
def test_a_damaged_transcript_read_in_pieces_equals_it_read_whole(read, host, seed, tmp_path):
    chance = random.Random(seed)
    real = [json.loads(x) for f in sorted(SAMPLES.iterdir()) for x in f.read_bytes().splitlines()]
    parts = [lines(mangled(record, chance, 0.05)) for record in [*real, *CURSOR] * 3]
    for at in chance.sample(range(len(parts)), 20):
        parts[at] = chance.choice([parts[at][:50], b"\xff\n", b"\r\n", b"[" * 9999 + b"\n"])
    data = b"".join(parts)
    whole = json.dumps(vars(read(host, data)))
    (tmp_path / "mark").unlink()

    for end in sorted(chance.sample(range(len(data)), 15)):
        read(host, data[:end])
    in_pieces = read(host, data)

    assert json.dumps(vars(in_pieces)) == whole
    assert in_pieces.prompts and in_pieces.tool_calls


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
