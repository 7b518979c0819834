"""Tags written in a note's text."""

import re

from pumice.notes.layout import outside_code

# Starting at the literal lets the search skip ahead, which a leading look-behind does not.
_TAG = r"#(?<!\S#)((?:[\w/-]|[^\x00-\xbf\s\u2000-\u206f\u3000-\u303f\uff00-\uff20])++)"


def inline_tags(markdown: str) -> list[str]:
    """Return each `#tag` outside code, less its `#`."""
    found = (tag for tag in re.finditer(_TAG, markdown) if not tag[1].isdecimal())
    return list(dict.fromkeys(tag[1] for tag in outside_code(markdown, found)))
