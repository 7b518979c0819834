"""Hindsight's requests, checked. Nulls count as not given, and unknown fields are ignored."""

import json
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct, field
from starlette.datastructures import QueryParams

from pumice.bank_api.recall import Effort, TagsMatch, TagTest, tag_test
from pumice.bank_api.retain import RetainedItem
from pumice.privacy.credentials import redact
from pumice.server.access import MAX_BATCH

_MOST_TAGS = _MOST_GROUPS = 100
Count = Annotated[int, Meta(ge=0, le=10**9)]
Trait = Annotated[int, Meta(ge=1, le=5)]
Tags = Annotated[tuple[str, ...], Meta(max_length=_MOST_TAGS)]
FactType = Literal["world", "experience", "observation"]
# Only a model could tell the other types apart.
FACT_TYPE: FactType = "world"


class Malformed(Exception):
    """A request that does not have the shape of its route's, with the detail for a 422."""

    def __init__(self, source: str, problem: str) -> None:
        message, _, place = problem.partition(" - at `$")
        missing = re.findall(r"missing required field `(\w+)`", message)
        steps = [int(step) if step.isdecimal() else step for step in re.findall(r"\w+", place)]
        self.detail = {
            "loc": [source, *steps, *missing],
            "msg": redact(message).text[:300],
            "type": "missing" if missing else "value_error",
        }


class Block(Struct):
    type: Literal["text"]
    text: str


class RetainItem(Struct):
    content: str | list[Block]
    context: str = ""
    timestamp: str = ""
    metadata: dict[str, str] = {}
    tags: Tags = ()
    document_id: str = ""
    update_mode: Literal["replace", "append"] = "replace"


class Retain(Struct):
    items: Annotated[list[RetainItem], Meta(max_length=MAX_BATCH)]
    in_background: bool = field(default=False, name="async")
    document_tags: Tags = ()
    operation_id: Annotated[str, Meta(max_length=200, pattern=r"^[ -~]*$")] = ""

    def retained(self) -> list[RetainedItem]:
        return [
            RetainedItem(
                content=i.content
                if isinstance(i.content, str)
                else "\n\n".join(block.text for block in i.content),
                tags=[*i.tags, *self.document_tags],
                document=i.document_id,
                append=i.update_mode == "append",
                context=i.context,
                timestamp=i.timestamp,
                metadata=i.metadata,
            )
            for i in self.items
        ]


class TagGroup(Struct):
    """Tags to match, or a combination of other groups."""

    tags: Tags = ()
    match: TagsMatch = "any_strict"
    every: list[TagGroup] = field(default=[], name="and")
    some: list[TagGroup] = field(default=[], name="or")
    negated: TagGroup | None = field(default=None, name="not")

    def test(self) -> TagTest:
        every = [tag_test(self.tags, self.match), *(group.test() for group in self.every)]
        some = [group.test() for group in self.some]
        negated = self.negated and self.negated.test()
        return lambda has: (
            all(passes(has) for passes in every)
            and (not some or any(passes(has) for passes in some))
            and not (negated and negated(has))
        )


class Recall(Struct):
    query: Annotated[str, Meta(pattern=r"\w", max_length=10_000)]
    max_tokens: Count = 4096
    budget: Effort = "mid"
    types: tuple[FactType, ...] = ()
    tags: Tags = ()
    tags_match: TagsMatch = "any"
    tag_groups: list[TagGroup] = []

    def __post_init__(self) -> None:
        groups = [*self.tag_groups]
        for group in groups:
            groups += [*group.every, *group.some, *filter(None, [group.negated])]
            if len(groups) > _MOST_GROUPS:
                raise ValueError(f"The limit is {_MOST_GROUPS} tag groups")

    def test(self) -> TagTest:
        return TagGroup(self.tags, self.tags_match, self.tag_groups).test()


class Listing(Struct):
    limit: Annotated[int, Meta(ge=0, le=10 * MAX_BATCH)] = 100
    offset: Count = 0
    q: str = ""
    type: FactType = FACT_TYPE
    tags: Tags = ()
    tags_match: TagsMatch = "any"
    document_id: str = ""
    state: Literal["valid", "invalidated"] = "valid"

    @property
    def page(self) -> slice:
        return slice(self.offset, self.offset + self.limit)

    def counts(self, total: int) -> dict[str, int]:
        return {"total": total, "limit": self.limit, "offset": self.offset}


class Disposition(Struct):
    skepticism: Trait = 3
    literalism: Trait = 3
    empathy: Trait = 3


class Profile(Struct):
    name: str | None = None
    mission: str | None = None
    disposition: Disposition | None = None


def from_body[T](body: bytes, shape: type[T]) -> T:
    try:
        fields = json.loads(body or b"{}", object_hook=_without_nulls)
    except (ValueError, RecursionError) as error:
        raise Malformed("body", f"It is not JSON: {error}") from error
    try:
        # Hindsight takes 800.0 and "800" for a number.
        return msgspec.convert(fields, shape, strict=False)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise Malformed("body", str(error)) from error


def from_query(query: QueryParams) -> Listing:
    given = {name: value for name, value in query.items() if value}
    try:
        return msgspec.convert({**given, "tags": query.getlist("tags")}, Listing, strict=False)
    except msgspec.ValidationError as error:
        raise Malformed("query", str(error)) from error


def _without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
