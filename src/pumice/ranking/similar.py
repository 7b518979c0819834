"""The memories that a new one may repeat, contradict or replace."""

import re

from pumice.ranking.analysis import query_terms
from pumice.ranking.index import Document, Filter, Match, SearchIndex, analyse
from pumice.ranking.keywords import overlap
from pumice.ranking.query import Query

_NEAR_OVERLAP, _NEAR_COSINE = 0.55, 0.7
# Two texts are also near when each measure comes close, as for "X is A" and "X is now B".
_BOTH_CLOSE = 1.45
# It takes far less when the new text says that something in the old one was given up.
_SUPERSEDED = 0.65
_FEW_HOLDERS = 3
_LONGEST_WORD = 80
# "We moved off Heroku" has little in common with what it replaces, apart from that one name.
_GIVEN_UP = (
    r"(?i)\b(?:(?:moved?|moving|switch|migrat|chang|upgrad)\w*(?: \S+){0,3}? (?:off|from)(?: of)?"
    r"|(?:no longer|stopped|do not|don't) (?:use|uses|using|supports?|needs?|on)"
    r"|replace[sd]|dropped|removed|renamed|retired|abandoned|instead of) (?:the |our )?(\S+)"
    r"|(\S+) (?:(?:is|are) (?:now )?(?:deprecated|gone|no longer)"
    r"|(?:was|were|ha\w+ been) (?:cancell?ed|deprecated|dropped|removed|renamed|replaced))\b"
)


def similar(index: SearchIndex, document: Document, limit: int = 5) -> list[Match]:
    """Return other documents that say nearly the same or what no longer holds, nearest first."""
    if not index.totals().documents:
        return []
    text = f"{document.title} {document.body}"
    ours, query = analyse(document), Query([index], text)
    given_up = _given_up(index, text)
    near = []
    for candidate in query.gather(Filter(), 2 * limit, 2 * limit):
        fields = candidate.entry.fields
        signals = {
            "overlap": overlap(ours, fields) / _NEAR_OVERLAP,
            "meaning": candidate.nearness.cosine * query.embedded / _NEAR_COSINE,
        }
        score, bar = sum(signals.values()), _BOTH_CLOSE
        if given_up & fields.statement():
            bar = _SUPERSEDED
        if (max(signals.values()) >= 1 or score >= bar) and candidate.entry.key != document.key:
            near.append(Match(candidate.entry.key, score, signals))
    return sorted(near, key=lambda match: (-match.score, match.key))[:limit]


def _given_up(index: SearchIndex, text: str) -> set[str]:
    """Return the terms of the names that the text says were given up."""
    # The pattern would take seconds over one word that is thousands of characters long.
    text = " ".join(word[:_LONGEST_WORD] for word in text.split())
    words = map("".join, re.findall(_GIVEN_UP, text))
    named = {term: word for word in words for term in query_terms(word)[-1:]}
    # In "instead of the client", a word in lower case that many memories have is no name.
    return {
        term
        for term, holders in index.holders(named).items()
        if holders <= _FEW_HOLDERS or not named[term].islower()
    }
