"""A path inside another worktree belongs to that worktree, whichever way it is given."""

import json
import subprocess

import anyio
import pytest
from agent_machine import Agent
from mcp import Client, types
from support import PUMICE, Repo

from pumice import Memory
from pumice.errors import InvalidAnchor
from pumice.mcp.server import build_server

NESTED = ".claude/worktrees/task"
CENTS, MILLS = "Prices are cents.", "Prices are mills."


@pytest.fixture
def task(shop):
    """A worktree in which a memory of the main checkout is false."""
    Memory(shop.root).remember(CENTS, title="Unit", anchors="money.py::to_cents")
    shop.git("worktree", "add", "-q", NESTED)
    task = Repo(shop.root / NESTED)
    task.edit("money.py", "100", "1000")
    return task


def served(repo, **question):
    return [hit.body for hit in Memory(repo.root).recall(**question).results]


@pytest.mark.parametrize(
    ("start", "path"), [("", "{root}/{}"), ("", "{}"), ("docs", "../{}"), ("docs", "{}")]
)
def test_an_anchor_in_a_nested_worktree_holds_on_main_once_merged(shop, task, start, path):
    shop.write("docs/index.md", "")
    anchor = path.format(f"{NESTED}/money.py::to_cents", root=shop.root)

    Memory(shop.root / start).remember(MILLS, anchors=anchor)

    assert (served(shop), served(task)) == ([CENTS], [MILLS])
    task.commit()
    shop.git("merge", "-q", "task")
    shop.git("worktree", "remove", NESTED)
    assert served(shop, file="money.py") == [MILLS]


def test_each_item_of_a_batch_is_anchored_in_its_own_worktree(shop, task):
    items = [
        {"text": MILLS, "anchors": [f"{NESTED}/money.py::to_cents"]},
        {"text": "Amounts are rounded.", "anchors": ["money.py::to_cents"]},
    ]

    Memory(shop.root).remember_many(items)

    assert (set(served(shop)), served(task)) == ({CENTS, "Amounts are rounded."}, [MILLS])


def test_a_file_is_recalled_and_confirmed_as_its_worktree_has_it(shop, task):
    file = task.root / "money.py"
    assert [w.reason for w in Memory(shop.root).recall(file=file).withheld] == ["source-changed"]

    Memory(shop.root).confirm(file=file)

    assert served(shop, file=file) == served(task) == served(shop) == [CENTS]


def test_a_handoffs_source_is_named_as_every_checkout_names_it(shop, task):
    Memory(shop.root).handoff("Mills", "Half done.", "Finish.", sources=f"{NESTED}/money.py")

    brief = Memory(task.root).brief().text

    assert "money.py" in brief and NESTED not in brief


def test_a_worktree_of_another_repository_is_still_outside(shop, tmp_path):
    other = Repo.create(tmp_path / "other")
    other.write("a.py", "A = 1\n")
    other.commit()
    other.git("worktree", "add", "-q", "../other-task")

    with pytest.raises(InvalidAnchor, match="outside the checkout"):
        Memory(shop.root).remember(MILLS, anchors=tmp_path / "other-task/a.py")


def test_a_hook_judges_a_file_by_its_worktree(shop, task):
    task.edit("money.py", "1000", "100")
    agent = Agent(shop)

    assert CENTS in agent.read(f"{NESTED}/money.py")
    assert "older than your edit" in agent.edit("100", "1000", f"{NESTED}/money.py")
    assert CENTS not in Agent(shop, session="two").read(f"{NESTED}/money.py")
    assert CENTS in Agent(shop, session="three").read("money.py")


@pytest.mark.parametrize("mode", ["legacy", "auto"])
def test_the_server_follows_its_clients_roots_within_the_repository(shop, task, tmp_path, mode):
    other, roots = Repo.create(tmp_path / "other"), []

    async def list_roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=repo.root.as_uri()) for repo in roots])

    async def conversation():
        server = build_server(shop.root)
        async with Client(server, list_roots_callback=list_roots, mode=mode) as client:
            for roots[:], holds in (([shop], 1), ([other, task], 0), ([other], 1), ([], 1)):
                result = await client.call_tool("recall", {"query": "prices"})
                assert result.content[0].text.count(CENTS) == holds

    anyio.run(conversation)


def test_a_client_that_never_names_its_roots_is_answered(shop, task):
    hello = {"protocolVersion": "2025-11-25", "capabilities": {"roots": {}}}
    hello["clientInfo"] = {"name": "script", "version": "1"}
    messages = [
        {"id": "hello", "method": "initialize", "params": hello},
        {"method": "notifications/initialized"},
        {"id": "call", "method": "tools/call", "params": {"name": "recall"}},
    ]
    lines = "".join(json.dumps({"jsonrpc": "2.0"} | message) + "\n" for message in messages)

    done = subprocess.run(
        [*PUMICE, "mcp"], input=lines.encode(), cwd=shop.root, capture_output=True, timeout=60
    )

    answers = {answer.get("id"): answer for answer in map(json.loads, done.stdout.splitlines())}
    assert CENTS in answers["call"]["result"]["content"][0]["text"]


def test_a_hook_tells_the_server_where_one_call_comes_from(shop, task):
    Agent(task).fire("PreToolUse", tool_name="mcp__pumice__recall", tool_use_id="toolu_1")

    async def recall(call):
        async with Client(build_server(shop.root)) as client:
            result = await client.call_tool("recall", {}, meta={"claudecode/toolUseId": call})
            return result.content[0].text

    assert CENTS in anyio.run(recall, "toolu_2")
    assert CENTS not in anyio.run(recall, "toolu_1")
