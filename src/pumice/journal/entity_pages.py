"""The pages of entities, concepts and projects: finding one, or starting it."""

import re

from pumice.errors import InvalidInput
from pumice.journal.sessions import project_target
from pumice.journal.text import safe_line
from pumice.journal.vault import OwnVault, Written
from pumice.pages.links import ENTITY, PROJECT, Linker, Target, comparable
from pumice.pages.project_pages import read_page
from pumice.privacy.admit import checked_text
from pumice.records.layout import Mount, check_format
from pumice.records.model import MAX_TITLE
from pumice.workspace.workspace import Workspace


def ensure(vault: OwnVault, kind: str, name: str) -> Written:
    """Return the page of this name or alias, and create it in each vault that has none."""
    space, redactions = vault.space, list[str]()
    name = safe_line(checked_text("name", name, MAX_TITLE), redactions)
    if not name:
        raise InvalidInput("The name is empty", hint=f"Name the {kind}.")
    if kind == ENTITY and is_generic(space, name):
        raise InvalidInput(
            f"{name!r} is too generic for an entity",
            hint="Give a more specific name, or change the setting journal.generic_words.",
        )
    target = project_target(space, name) if kind == PROJECT else Target(kind, name)

    def page(mount: Mount) -> tuple[str, str]:
        check_format(mount)
        linker = Linker(mount, vault.index, "")
        path = linker.page(target)
        if not space.dry_run:
            linker.create({})
        return path, read_page(mount, path) or linker.stubs.get(path, b"").decode()

    return vault.written(vault.in_each(page))._replace(redactions=redactions)


def is_generic(space: Workspace, name: str) -> bool:
    """Tell whether a name says too little to have a page, or is a sentence rather than a name."""
    bare = re.sub(r"\A(?:the|an?)-", "", comparable(name))
    words = set(map(comparable, space.setting("journal.generic_words")))
    has_no_word = not any(character.isalpha() for character in name.replace("[redacted]", ""))
    return (
        has_no_word or len(name) > MAX_TITLE or not words.isdisjoint({bare, bare.removesuffix("s")})
    )
