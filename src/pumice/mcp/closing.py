"""The SDK drops requests in flight when input closes, so a write could happen unacknowledged."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import anyio
from mcp import types

_GRACE_SECONDS = 10.0


@asynccontextmanager
async def answering_all(reading: Any, writing: Any) -> AsyncIterator[tuple[Any, Any]]:
    """Relay a transport's streams, holding back the end of input until all is answered."""
    to_server, server_reads = anyio.create_memory_object_stream[Any]()
    server_writes, from_server = anyio.create_memory_object_stream[Any]()
    unanswered: set[str] = set()

    async def relay_requests() -> None:
        async with reading, to_server:
            async for item in reading:
                message = getattr(item, "message", None)
                if isinstance(message, types.JSONRPCRequest):
                    unanswered.add(str(message.id))
                elif isinstance(message, types.JSONRPCNotification) and (
                    message.method == "notifications/cancelled"
                ):
                    unanswered.discard(str((message.params or {}).get("requestId")))
                await to_server.send(item)
            with anyio.move_on_after(_GRACE_SECONDS):
                while unanswered:
                    await anyio.sleep(0.01)

    async def relay_answers() -> None:
        async with writing, from_server:
            async for item in from_server:
                await writing.send(item)
                if isinstance(item.message, types.JSONRPCResponse | types.JSONRPCError):
                    unanswered.discard(str(item.message.id))

    async with anyio.create_task_group() as tasks, server_reads, server_writes:
        tasks.start_soon(relay_requests)
        tasks.start_soon(relay_answers)
        yield server_reads, server_writes
