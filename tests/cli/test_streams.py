import json
import os
import shlex
import subprocess
import sys

import pytest
from support import PUMICE

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX descriptors")


def test_text_survives_a_legacy_code_page(pumice_process):
    text, legacy = "価格は整数 – café ✅", {"PYTHONIOENCODING": "cp1252", "PYTHONUTF8": "0"}
    item = json.dumps({"body": text}, ensure_ascii=False)

    assert pumice_process.json("remember", "--input", "-", stdin=item, env=legacy)["title"] == text
    assert text in pumice_process("recall", "価格", env=legacy).out


@posix
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_a_closed_pipe_ends_quietly(pumice_process, flags):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb") as pipe:
        done = pumice_process("list", *flags, stdout=pipe, env={"PYTHONUNBUFFERED": ""})

    assert (done.status, done.err) == (1, "")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_output_to_a_full_disk_is_one_line(pumice_process, flags):
    with open("/dev/full", "wb") as full:
        line = pumice_process.refusal("list", *flags, stdout=full, env={"PYTHONUNBUFFERED": ""})

    assert "No space left" in line


@posix
def test_streams_that_were_never_open_count_as_empty(pumice_process):
    line = pumice_process.refusal("remember", "-", preexec_fn=lambda: os.closerange(0, 2))

    assert "empty" in line


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on memory that is enforced")
@pytest.mark.parametrize(
    "line", ["remember -", "remember --input /dev/zero", "handoff --input /dev/zero"]
)
def test_endless_input_is_refused_in_bounded_memory(line):
    command = f"ulimit -v 400000; exec {shlex.join(PUMICE)} {line} </dev/zero"

    done = subprocess.run(["sh", "-c", command], capture_output=True, timeout=120)

    assert (done.returncode, b"over the limit of" in done.stderr) == (1, True)
