"""Answering the requests that are in flight when input closes.

The SDK drops them, so a write could happen and never be acknowledged.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, Self

import anyio
from mcp import types

_GRACE_SECONDS = 10.0


class _Stream:
    """Wraps a transport's stream, as relaying it would cost each call two more task switches."""

    def __init__(self, inner: Any, unanswered: set[str]) -> None:
        self._inner = inner
        self._unanswered = unanswered

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


class _Requests(_Stream):
    async def receive(self) -> Any:
        try:
            item = await self._inner.receive()
        except anyio.EndOfStream:
            with anyio.move_on_after(_GRACE_SECONDS):
                while self._unanswered:
                    await anyio.sleep(0.01)
            raise
        message = getattr(item, "message", None)
        if isinstance(message, types.JSONRPCRequest):
            self._unanswered.add(str(message.id))
        elif isinstance(message, types.JSONRPCNotification) and (
            message.method == "notifications/cancelled"
        ):
            self._unanswered.discard(str((message.params or {}).get("requestId")))
        return item

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Any:
        try:
            return await self.receive()
        except anyio.EndOfStream:
            raise StopAsyncIteration from None


class _Answers(_Stream):
    async def send(self, item: Any) -> None:
        await self._inner.send(item)
        if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
            self._unanswered.discard(str(item.message.id))


@asynccontextmanager
async def answering_all(reading: Any, writing: Any) -> AsyncIterator[tuple[Any, Any]]:
    """Pass on a transport's streams, holding back the end of input until all is answered."""
    unanswered: set[str] = set()
    async with _Requests(reading, unanswered) as requests, _Answers(writing, unanswered) as answers:
        yield requests, answers
