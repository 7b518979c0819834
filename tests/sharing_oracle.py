"""What machines may say, worked out from what was done. It uses none of Pumice's code."""

import re
from collections import defaultdict
from typing import NamedTuple


class Text(NamedTuple):
    id: str
    title: str
    body: str
    status: str


def field(note, name):
    found = re.search(rf"(?m)^{name}: (.*)$", note)
    return found[1].strip("\"'") if found else ""


def text_in(data):
    """Return the text of a whole memory note, or None for any other note."""
    note = data.decode()
    body = re.search(r"pumice:start -->\n(.*)\n", note)
    if not body:
        return None
    title, status = field(note, "title"), field(note, "status")
    # A title that nobody chose follows the guidance, once a person has revived the note.
    is_recut = title == "Retired memory" and status == "active"
    return Text(field(note, "id"), body[1] if is_recut else title, body[1], status)


class Witness:
    """The corrections that one machine has had before its eyes."""

    def __init__(self):
        self.replaced = set()
        self.texts = set()
        self.files = {}
        self.edited_away = set()
        self.erased = set()
        self.confirmed = set()


class Oracle:
    """A record of every acknowledged write and every hand edit."""

    def __init__(self):
        self.written = {}
        self.memory_of = {}
        self.replaces = {}
        self.edited_from = defaultdict(set)
        self.typed = {}
        """Maps the text of each typed note to its id, once a machine has named that."""
        self.forgotten = set()
        self.true_of = {}
        """Maps each anchored revision to the states of the code: as written, then as confirmed."""
        self.sent = set()

    def acknowledge(self, witness, memory, text, named):
        """A revision replaces those that it names, and those its writer knew to be replaced."""
        earlier = {id for id in witness.replaced if self.memory_of.get(id) == memory}
        self.written[text.id], self.memory_of[text.id] = text, memory
        self.replaces[text.id] = {*named, *earlier}
        witness.replaced |= self.replaces[text.id]

    def note_edit(self, old, new):
        self.edited_from[new] |= {old, *self.edited_from[old]}

    def show(self, witness, files):
        """Record that a command ran while these files were whole and within reach."""
        before, witness.files = witness.files, {path: text_in(data) for path, data in files.items()}
        for path, text in witness.files.items():
            # A sync service that puts another copy in an edit's place has undone it, as far as
            # anyone can tell, until the edit arrives under another name.
            if text in self.edited_from.get(before.get(path), ()):
                witness.edited_away.discard(text)
        texts = set(filter(None, witness.files.values()))
        for text in texts:
            witness.replaced |= self.replaces[text.id]
            if text != self.written[text.id]:
                witness.edited_away.add(self.written[text.id])
                # No file says which of two edits came first: only seeing one give way tells.
                witness.edited_away |= (self.edited_from[text] & witness.texts) - texts
        witness.texts |= texts
        for note in map(bytes.decode, files.values()):
            if field(note, "mark") == "erase":
                witness.erased.add(field(note, "memory"))
            if field(note, "mark") == "withdraw":
                listed = re.search(r"(?ms)^revisions:(.*?)^[a-z-]{3}", note)[1]
                witness.replaced.update(re.findall(r"\w+", listed))

    def holds(self, id, code):
        return code in self.true_of.get(id, [code])

    def check_sent(self, witness, ids):
        """Check the revisions that have just left a machine."""
        assert not ids & witness.replaced, f"sent the replaced {ids & witness.replaced}"
        self.sent |= ids

    def check_unsent(self, files):
        """No word of a revision that was replaced before it left may be in a note or its name."""
        vault = "\n".join(f"{path}\n{data.decode()}" for path, data in files.items()).lower()
        for text in self.written.values():
            if text.id not in self.sent | {*self.typed.values()} and text.status == "active":
                words = f"{text.title}|{text.body}".lower().replace(" ", "[ -]")
                assert not re.search(rf"\b(?:{words})\b", vault), f"gave away {text}"

    def check_answer(self, witness, answer, code):
        for item in answer.withheld:
            if item.reason == "source-changed":
                assert code != self.true_of[item.id][0], f"withheld {item.id} for its own code"
                assert (item.id, code) not in witness.confirmed, f"lost a confirm of {item.id}"
        for hit in answer.results:
            assert self.holds(hit.id, code), f"returned {hit.id}, whose code has changed"
            assert (hit.freshness == "anchored") == (hit.id in self.true_of)
            text = Text(hit.id, hit.title, hit.body, "active")
            if self.typed.get(hit.body) == "":
                self.typed[hit.body] = hit.id
                self.acknowledge(Witness(), hit.memory, text, [])
            assert hit.memory not in witness.erased, f"returned the erased {text}"
            assert text == self.written.get(hit.id) or self.edited_from[text], f"made up {text}"
            assert hit.id not in witness.replaced, f"returned the replaced {text}"
            assert text not in witness.edited_away, f"returned the edited {text}"

    def is_forgotten(self, data):
        """Tell whether a file is about a memory that somebody has asked to forget."""
        note = data.decode()
        typed = self.memory_of.get(self.typed.get(note.strip()))
        return (typed or field(note, "memory")) in self.forgotten

    def outcome(self, files, code, unshared):
        """Return each memory's state, current revisions and any guidance, once all has arrived."""
        replaced = set().union(*self.replaces.values())
        texts = set(filter(None, map(text_in, files)))
        assert all(self.typed.values()), "a typed note was never returned"
        texts |= {self.written[id] for id in self.typed.values()}
        current = defaultdict(set)
        for id in self.written.keys() - replaced:
            if self.memory_of[id] in self.forgotten:
                continue
            if id in unshared:
                # A memory that was retired before it left is known only where it was written.
                assert self.sent.isdisjoint({id, *self.replaces[id]}), f"kept back {id}"
                continue
            copies = {text for text in texts if text.id == id}
            assert copies, f"the vault lacks {self.written[id]}"
            current[self.memory_of[id]] |= copies - {self.written[id]} or copies
        return {memory: self._state(texts, code) for memory, texts in current.items()}

    def _state(self, texts, code):
        ids = sorted({text.id for text in texts})
        if all(text.status == "retired" for text in texts):
            return "retired", ids
        if len(texts) > 1:
            return "forked", ids
        [text] = texts
        if not self.holds(text.id, code):
            return "source-changed", ids
        return text.title, text.body, text.id
