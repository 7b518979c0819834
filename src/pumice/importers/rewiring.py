"""A source's links, pointed at where its notes now are."""

import re
from collections.abc import Callable, Iterator, Mapping

from pumice.memory.pages.linking import comparable
from pumice.notes.layout import outside_code
from pumice.notes.links import link_targets, note_name, resolve_link, retargeted

_WIKILINK = r"(?<!!)\[\[([^][|#\\\n]++)(#[^][|\\\n]*+)?(?:\\?\|([^][\n]*+))?\]\]"
Dangling = Callable[[str, str], str]
"""From a line's start and the name in a link that leads nowhere, to what replaces it, or ""."""


class Rewiring:
    """`places` has each source note's path in our vault, or "" for one that became a memory."""

    def __init__(self, places: Mapping[str, str]) -> None:
        self._places = places
        self._named: dict[str, list[str]] = {}
        for source in places:
            self._named.setdefault(comparable(note_name(source)), []).append(source)

    def linked(self, source: str, text: str) -> Iterator[str]:
        """Yield our path of each note that a text of the source links to."""
        found = (self._resolved(target, source) for target in link_targets(text))
        return filter(None, (self._places[path] for path in found if path))

    def rewired(self, source: str, text: str, dangling: Dangling = lambda lead, name: "") -> str:
        """Return the text with links that still resolve, and show the same words."""
        pieces, position, line = [], 0, 0
        for link in outside_code(text, re.finditer(_WIKILINK, text)):
            line = text.rfind("\n", position, link.start()) + 1 or line
            lead = text[line : line + 20]
            pieces += [text[position : link.start()], self._link(source, link, lead, dangling)]
            position = link.end()
        text = "".join([*pieces, text[position:]])
        return retargeted(text, lambda target: self._target(target, source))

    def _link(self, source: str, link: re.Match[str], lead: str, dangling: Dangling) -> str:
        target, heading, label = link[1].strip(), link[2] or "", link[3]
        if not (found := self._resolved(target, source)):
            is_plain = not (heading or label or "/" in target)
            return (is_plain and dangling(lead, target)) or link[0]
        if not self._places[found]:
            # A memory's file is one revision, which is wrong once it is revised or forgotten.
            return label or target
        if (new := self._target(target, source)) == target:
            return link[0]
        bar = "\\|" if lead.startswith("|") else "|"
        return f"[[{new}{heading}{bar}{label or target}]]"

    def _target(self, target: str, source: str) -> str:
        place = self._places.get(self._resolved(target, source), "")
        if not place or ("/" not in target and note_name(target) == note_name(place)):
            return target
        return place if target.lower().endswith(".md") else place[: -len(".md")]

    def _resolved(self, target: str, source: str) -> str:
        """A tool may link `[[Big Plan]]` to a file that it has named `big-plan.md`."""
        namesakes = self._named.get(comparable(note_name(target)), [])
        spelt_otherwise = namesakes[0] if namesakes and "/" not in target else ""
        return resolve_link(target, source, namesakes) or spelt_otherwise
