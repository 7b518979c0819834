"""A real `pumice ui`, and something to look at in it."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path

from serving import Server
from support import PUMICE


@contextmanager
def viewing(folder):
    command = [*PUMICE, "ui", "--no-browser", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as process:
        try:
            url, _, path = json.loads(process.stdout.readline())["url"].partition("/t/")
            yield Server(url, path.partition("/")[0], process)
        finally:
            process.kill()


def fork(memory, first, ours, theirs):
    """Revise a memory twice over, as two machines would, and return its id."""
    original = memory.remember(first)
    revised = memory.revise(original.id, ours)
    file, other_id = Path(revised.file), revised.id[::-1]
    note = file.read_bytes().decode().replace(revised.id, other_id).replace(ours, theirs)
    file.with_name(file.name.replace(revised.id, other_id)).write_bytes(note.encode())
    return original.memory
