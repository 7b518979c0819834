"""File names: the ones we make, and the ones that sync services make of them."""

import re
import unicodedata

_MAX_SLUG_BYTES = 100
_DEVICE = r"con|prn|aux|nul|(?:com|lpt)[0-9¹²³]"
# Apostrophes, soft hyphens and joiners sit inside a word; the rest turn a character into an emoji.
_UNSPELLED = "['’\u00ad\u200c\u200d\ufe00-\ufe0f\u20e3]"
_CONFLICT_SUFFIX = r"""(?x)
    (?: \.sync-conflict-\d{8}-\d{6} (?:-[A-Z0-9]{7})?                       # Syncthing
      | [ ]\(Conflicted[ ]copy (?:[ ].{0,80}\d{12})? \)                     # Obsidian Sync
      | [ ]\( (?:[^()]{1,80} (?:\([^()]{1,20}\))? ['’]s[ ])?                # Dropbox, Nextcloud
        conflicted[ ]copy[ ] [^()]{0,80} \d{4}-\d\d-\d\d (?:[ ]\d{1,6})?
        (?: [ ]\(\d{1,4}\)\) | \) (?:[ ]\(\d{1,4}\))? )
      | -(?:DESKTOP|LAPTOP)-[A-Z0-9]{6,8} (?:-\d{1,4})?                     # OneDrive
    ) (?= (?:\.\w+)? \Z )
"""


def slug(title: str, limit: int = 48) -> str:
    """Return the title's words as a name that every platform and a wikilink accept."""
    name = _shortened(_dashed(title), limit) or "note"[:limit]
    if re.fullmatch(_DEVICE, name):
        longer = f"{name}-note"
        return longer if len(longer) <= limit else name[:2]
    return name


def original_name(name: str) -> str:
    """Return the file name less the suffixes that mark it as a sync service's conflict copy."""
    if "onflict" not in name and "TOP-" not in name:
        return name
    while (shorter := re.sub(_CONFLICT_SUFFIX, "", name)) != name:
        name = shorter
    return name


def _dashed(title: str) -> str:
    kept = ["-"]
    for character in unicodedata.normalize("NFC", re.sub(_UNSPELLED, "", title).lower()):
        in_word = kept[-1] != "-"
        if character.isalnum() or (in_word and _is_mark(character)):
            kept.append(character)
        elif in_word:
            kept.append("-")
    return "".join(kept).strip("-")


def _shortened(name: str, limit: int) -> str:
    end = len(name[:limit].encode()[:_MAX_SLUG_BYTES].decode(errors="ignore"))
    if end == len(name):
        return name
    # Scripts without spaces have words as long as a sentence: dropping one could leave nothing.
    word_end = name.rfind("-", end // 3, end + 1)
    if word_end > 0:
        return name[:word_end]
    while end and _is_mark(name[end]):
        end -= 1
    return name[:end].rstrip("-")


def _is_mark(character: str) -> bool:
    return unicodedata.category(character).startswith("M")
