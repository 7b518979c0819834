import json

import anyio
from mcp import Client

from pumice.mcp.server import build_server


def test_the_tool_list_is_under_7000_bytes(shop):
    async def listed():
        async with Client(build_server(shop.root)) as client:
            return await client.list_tools()

    tools = anyio.run(listed).model_dump(mode="json", by_alias=True, exclude_none=True)["tools"]

    assert tools and len(json.dumps(tools).encode()) < 7000
