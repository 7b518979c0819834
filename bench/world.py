"""A user's machine at one size, with every interface of Pumice open on it."""

import json
import os
import random
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack, closing
from datetime import date, timedelta
from itertools import count
from types import SimpleNamespace as Case

from clients import HttpClient, McpClient, pumice_server, result_of
from corpus import LIBRARY, corpus
from harness import HOOK, PUMICE
from journal import populate

import pumice

PROJECT = "library"
BANK = f"v1/default/banks/{PROJECT}"
# At size 100 there are 10,000 memories, 100,000 notes and 1,000 revisions of one memory.
MEMORIES, NOTES, REVISIONS, JOURNAL_NOTES = 100, 1000, 10, 100
STALE_SHARE = 0.01
SETTLING_SECONDS = 3


class World(ExitStack):
    """The methods that return a `Case` prepare one run, and are not timed.

    A case's `proof` is text that the answer must hold, or its time is void.
    """

    def __init__(self, folder, size):
        super().__init__()
        self.folder, self.size = folder, size
        self.root, self.home = folder / "repo", folder / "pumice"
        self.notes = folder / "notes"
        self.chance, self.serial = random.Random(size), count()
        self.anchors = corpus().anchors[: MEMORIES * size]
        self.used = set()
        """The commands and tools that were run."""
        self.memory, self.vault = pumice.Memory(self.root), pumice.Vault(project=self.root)

    def open(self):
        # The Python interface runs in this process, which therefore moves into the world.
        for name in [n for n in os.environ if n.startswith(("GIT_", "PUMICE", "XDG_"))]:
            del os.environ[name]
        for name in ("PYTHONDONTWRITEBYTECODE", "CLAUDE_CONFIG_DIR", "CODEX_HOME"):
            os.environ.pop(name, None)
        own = str(self.folder)
        os.environ.update(HOME=own, USERPROFILE=own, PUMICE_HOME=str(self.home))
        self._write_code()
        self._write_memories()
        self._write_notes()
        time.sleep(SETTLING_SECONDS)
        self.cli("search", "index")
        server = self.enter_context(self.start("mcp"))
        self._mcp = McpClient(server)
        self.url, self.token, _ = self.enter_context(pumice_server(self.home, "--workers", "1"))
        headers = {"Authorization": f"Bearer {self.token}", "Accept": "application/json"}
        self._http = self.enter_context(closing(HttpClient(self.url, headers)))
        return self

    def run(self, *command, stdin="", statuses=(0,)):
        options = {"cwd": self.root, "capture_output": True, "encoding": "utf-8"}
        done = subprocess.run(command, input=stdin, **options)
        if done.returncode not in statuses:
            sys.exit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr}")
        return done.stdout

    def start(self, *arguments):
        self.used.add(arguments[0])
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        return subprocess.Popen([PUMICE, *arguments], cwd=self.root, encoding="utf-8", **pipes)

    def cli(self, *arguments, given=None, statuses=(0,)):
        """Run a command. `given` is its JSON input."""
        self.used |= {arguments[0], " ".join(map(str, arguments[:2]))}
        if given is not None:
            return self.run(PUMICE, *arguments, "--input", "-", stdin=json.dumps(given))
        return self.run(PUMICE, *arguments, statuses=statuses)

    def first_line(self, *arguments):
        """Start a server, and stop it once it has said where it listens."""
        with self.start(*arguments) as server:
            try:
                return server.stdout.readline()
            finally:
                server.terminate()

    def tool(self, tool, /, **arguments):
        self.used.add(f"tool {tool}")
        return self._mcp.request("tools/call", {"name": tool, "arguments": arguments})

    def tools(self):
        return [tool["name"] for tool in self._mcp.request("tools/list", {})["tools"]]

    def hook(self, event, **fields):
        """Each run is a new session, as a memory is injected only once into one."""
        session = {"session_id": f"s{next(self.serial)}", "cwd": str(self.root)}
        payload = {"hook_event_name": event, **session, **fields}
        return self.run(HOOK, "claude-code", stdin=json.dumps(payload))

    def http(self, method, route, /, **body):
        return self._http.fetch(method, route, body or None)

    def http_tool(self, tool, /, **arguments):
        call = {"method": "tools/call", "params": {"name": tool, "arguments": arguments}}
        reply = self.http("POST", f"mcp/{PROJECT}/", jsonrpc="2.0", id=1, **call)
        return result_of(json.loads(reply), call)

    def reconnect_http(self):
        """The server closes a connection that has been idle for some seconds."""
        self._http.close()

    def prose(self, sentences=2):
        return " ".join(self.chance.sample(corpus().sentences, sentences))

    def nothing(self):
        return Case()

    def earlier_project(self):
        (folder := self.folder / f"earlier {next(self.serial)}").mkdir()
        (memory := pumice.Memory(folder)).remember(self.prose())
        return Case(id=memory.status().project.id)

    def words(self):
        return Case(text=self.prose(), name=f"Topic {next(self.serial)}")

    def draft(self):
        return Case(text=self.prose(), anchor=self.chance.choice(self._unchanged))

    def quoted_draft(self):
        return Case(text=self.prose(), quote=_quote_of(self.chance.choice(self._unchanged)))

    def question(self):
        """Ask for a memory in every other one of its words."""
        words = self.chance.choice(self._bodies).rstrip(".").split()[:24:2]
        return Case(text=" ".join(words), proof=max(words, key=len).strip(".,"))

    def anchored_file(self):
        path = self.chance.choice(self._unchanged).partition("::")[0]
        return Case(path=path, file=str(self.root / path), proof=path)

    def note(self):
        return Case(path=str(self._note_file(self.chance.randrange(NOTES * self.size))))

    def edited_note(self):
        word = f"zq{next(self.serial)}xv"
        with open(self.note().path, "a", encoding="utf-8") as file:
            file.write(f"\n{word}\n")
        # A resident process may take a second to see an edit.
        time.sleep(0.2)
        return Case(text=word, proof=word)

    def saved(self, **options):
        return Case(id=self.memory.remember(self.prose(), **options).id, text=self.prose())

    def learned(self):
        return self.saved(learned=True)

    def pinned(self):
        self.memory.pin((case := self.saved()).id)
        return case

    def broken_quote(self):
        return self.broken(quoted=True)

    def broken(self, quoted=False):
        """Save a memory, and edit its code as an agent does."""
        file = self.root / f"edited_{next(self.serial)}.py"
        before = "def total(items):\n    return sum(items)\n"
        file.write_text(before, encoding="utf-8")
        evidence = [(file.name, "return sum(items)")] if quoted else None
        case = self.saved(anchors=f"{file.name}::total", evidence=evidence)
        file.write_text(before.replace("sum", "max"), encoding="utf-8")
        edit = {"file_path": str(file), "old_string": "sum", "new_string": "max"}
        return Case(id=case.id, edit=edit, before=before, proof=case.id)

    def long_history(self):
        [head] = self.memory.recall(tags="history").results
        return Case(id=head.id, text=self.prose())

    def handoff(self):
        return Case(id=self.memory.handoff("Work", self.prose(), [self.prose(1)]).id)

    def captured(self):
        return Case(id=json.loads(self.cli("inbox", "add", self.prose(), "--json"))["id"])

    def tracked(self):
        self.cli("project", "track", (case := self.words()).name)
        return case

    def document(self):
        name = f"document-{next(self.serial)}"
        self.http(
            "POST", f"{BANK}/memories", items=[{"content": self.prose(), "document_id": name}]
        )
        return Case(name=name)

    def token_id(self):
        return Case(id=json.loads(self.cli("token", "create", "--json"))["id"])

    def transcript(self):
        file = self.folder / f"transcript-{next(self.serial)}.jsonl"
        when = {"timestamp": f"{date.today()}T09:00:00Z"}
        with file.open("w", encoding="utf-8") as lines:
            for n in range(100 * self.size):
                use = {
                    "type": "tool_use",
                    "id": f"t{n}",
                    "name": "Bash",
                    "input": {"command": "ls"},
                }
                for role, content in (("user", self.prose()), ("assistant", [use])):
                    message = {"id": f"m{n}", "role": role, "content": content}
                    print(json.dumps({"type": role, "message": message, **when}), file=lines)
        return Case(path=str(file))

    def empty_folder(self):
        (folder := self.folder / f"folder-{next(self.serial)}").mkdir()
        return Case(path=str(folder))

    def records(self):
        """Write decision records, a tenth as many as there are memories."""
        (folder := self.root / f"records-{next(self.serial)}" / "adr").mkdir(parents=True)
        for n in range(MEMORIES * self.size // 10):
            text = f"# {n}. {self.prose(1)}\n\nStatus: Accepted\n\n## Decision\n\n{self.prose(4)}\n"
            (folder / f"{n:05}-{folder.parent.name}.md").write_text(text, encoding="utf-8")
        return Case(path=str(folder))

    def batch(self):
        drafts = (self.draft() for _ in range(MEMORIES * self.size // 10))
        return Case(items=[{"body": draft.text, "anchors": [draft.anchor]} for draft in drafts])

    def without_indexes(self):
        shutil.rmtree(self.home / "cache")
        return self.question()

    def disconnected(self):
        if self.memory.status().connection:
            self.memory.disconnect()
        return self.empty_folder()

    def connected(self):
        self.memory.connect((case := self.disconnected()).path)
        return case

    def queued(self):
        """Save a memory while the connected vault is away."""
        vault = self.memory.status().connection.target
        os.rename(vault, f"{vault}.away")
        case = self.saved()
        os.rename(f"{vault}.away", vault)
        return Case(proof=case.id)

    def _write_code(self):
        for path in {anchor.partition("::")[0] for anchor in self.anchors}:
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(LIBRARY / path, self.root / path)
        (self.root / "moving.py").write_text(self._moving_code("sum"), encoding="utf-8")
        identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.com")
        for arguments in (("init", "-q"), ("add", "."), (*identity, "commit", "-qm.")):
            self.run("git", *arguments)
        self.cli("project", "set-id", PROJECT)

    def _moving_code(self, call):
        stale = range(round(MEMORIES * self.size * STALE_SHARE))
        return "".join(f"def step_{n}(items):\n    return {call}(items) + {n}\n" for n in stale)

    def _write_memories(self):
        stale = round(MEMORIES * self.size * STALE_SHARE)
        self._unchanged = self.anchors[stale:]
        anchors = [*self._unchanged, *(f"moving.py::step_{n}" for n in range(stale))]
        kinds = ("decision", "decision", "convention", "pitfall")
        items = [
            {"body": self.prose(), "anchors": [anchor], "kind": self.chance.choice(kinds)}
            for anchor in anchors
        ]
        for item, anchor in zip(items[::2], self._unchanged[::2], strict=False):
            item["evidence"] = [_quote_of(anchor)]
        self._bodies = [item["body"] for item in items[: len(self._unchanged)]]
        self.pitfalls = [item["body"] for item in items[:-stale] if item["kind"] == "pitfall"]
        self.memory.remember_many(items)
        (self.root / "moving.py").write_text(self._moving_code("max"), encoding="utf-8")
        head = self.memory.remember(self.prose(), tags="history")
        for _ in range(REVISIONS * self.size - 1):
            head = self.memory.revise(head.id, self.prose())

    def _write_notes(self):
        total = NOTES * self.size
        for n in range(total):
            (file := self._note_file(n)).parent.mkdir(parents=True, exist_ok=True)
            day, link = date.today() - timedelta(n % 900), self.chance.randrange(total)
            body = "\n\n".join(self.prose(3) for _ in range(self.chance.randint(1, 6)))
            text = f"---\ndate: {day}\n---\n# {self.prose(1)}\n\n{body}\n\nSee [[note-{link}]].\n"
            file.write_text(text, encoding="utf-8")
        self.cli("config", "set", "search.include", self.notes)
        populate(self.home, JOURNAL_NOTES * self.size)
        self.cli("init")

    def _note_file(self, n):
        return self.notes / f"{n // 500:03}" / f"note-{n}.md"


def _quote_of(anchor):
    path, _, symbol = anchor.partition("::")
    return {"file": path, "quote": f"def {symbol.rpartition('.')[2]}("}
