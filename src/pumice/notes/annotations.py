"""Personal annotations: the end of a note, which a person writes and no agent is shown."""

import re

# A closed code block is matched too, so that a sample inside it is passed over.
_CANDIDATE = r"(?im)^(```|~~~)(?s:.*?)\n\1|^(?=.*annotation).{1,300}$"
# What may decorate the heading: tags, comments, callouts, emoji, entities, asides and block ids.
_DECORATION = r"<[^<>]*>|%%.*?%%|\[!\w+\][+-]?|:\w+:|&#?\w+;|\(.*\)|\{.*\}|\^\w+|\u2139"
_NAME = r"(?:my ?)?personal ?annotations?"


def without_annotations(markdown: str) -> str:
    """Return the text before the "Personal annotations" heading, however a person spelled it."""
    if "annotation" in markdown.lower():
        for line in re.finditer(_CANDIDATE, markdown):
            if not line[1] and _is_the_heading(line[0]):
                return markdown[: line.start()]
    return markdown


def _is_the_heading(line: str) -> bool:
    line = re.sub(_DECORATION, " ", line).strip().lstrip("\ufeff\u200b> ")
    if line.startswith(("#", "**", "__")):
        line = re.split("[:\u2013\u2014]| - ", line)[0]
    elif re.match(r"[-*+|] (?!#)", line) or line.endswith((".", ",")):
        # A list item, a table's cell or the end of a sentence only mentions the words.
        return False
    words = " ".join(re.findall(r"[^\W\d_]+", line.lower()))
    # More words may follow in a subheading, but not in a title: "# Personal annotations in PDFs".
    return bool(re.fullmatch(_NAME + r"(?: .*)?" * line.startswith("##"), words))
