"""Every feature, with the call that reaches it through each interface that offers it."""

from collections.abc import Callable
from types import SimpleNamespace as Case
from typing import NamedTuple

from world import BANK, PROJECT, World


class Feature(NamedTuple):
    """Each interface is a function of the world and of the case that `prepare` made."""

    name: str
    prepare: Callable
    cli: Callable | None = None
    python: Callable | None = None
    mcp: Callable | None = None
    hook: Callable | None = None
    http: Callable | None = None
    bulk: bool = False
    """Its job is as large as the world, so it runs once."""


def command(*arguments, **options):
    return Feature(" ".join(arguments), World.nothing, lambda w, _: w.cli(*arguments, **options))


def revising(name, prepare):
    return Feature(
        name,
        prepare,
        cli=lambda w, c: w.cli("revise", c.id, "--text", c.text),
        python=lambda w, c: w.memory.revise(c.id, c.text),
        mcp=lambda w, c: w.tool("revise", ids=c.id, text=c.text),
        http=lambda w, c: w.http_tool("revise", ids=c.id, text=c.text),
    )


def showing(name, prepare):
    return Feature(
        name,
        prepare,
        cli=lambda w, c: w.cli("show", c.id),
        python=lambda w, c: w.memory.show(c.id),
        http=lambda w, c: w.http("GET", f"{BANK}/memories/{c.id}"),
    )


def on_one(name, prepare):
    return Feature(
        name,
        prepare,
        cli=lambda w, c: w.cli(name, c.id),
        python=lambda w, c: getattr(w.memory, name)(c.id),
    )


def breaking(name, prepare):
    return Feature(
        name,
        prepare,
        hook=lambda w, c: w.hook(
            "PostToolUse",
            tool_name="Edit",
            tool_input=c.edit,
            tool_response={"originalFile": c.before},
        ),
    )


def searching(name, prepare):
    return Feature(
        name,
        prepare,
        cli=lambda w, c: w.cli("search", c.text),
        python=lambda w, c: w.vault.search(c.text),
        mcp=lambda w, c: w.tool("search", query=c.text),
    )


def logging(kind, method, payload):
    return Feature(
        f"log {kind}",
        World.words,
        cli=lambda w, c: w.cli("log", kind, given=payload(c)),
        python=lambda w, c: getattr(w.vault, method)(payload(c)),
    )


def failure(world):
    error = world.chance.choice(world.pitfalls)
    return Case(error=error, proof=max(error.split(), key=len).strip(".,"))


def synthesis(case):
    return {"enriched_prompt": case.text, "knowledge_connections": [["Hub", "uses", case.name]]}


RECALL = Feature(
    "recall",
    World.question,
    cli=lambda w, c: w.cli("recall", c.text),
    python=lambda w, c: w.memory.recall(c.text),
    mcp=lambda w, c: w.tool("recall", query=c.text),
    hook=lambda w, c: w.hook("UserPromptSubmit", prompt=c.text),
    http=lambda w, c: w.http("POST", f"{BANK}/memories/recall", query=c.text),
)
REMEMBER = Feature(
    "remember",
    World.draft,
    cli=lambda w, c: w.cli("remember", c.text, "--anchor", c.anchor),
    python=lambda w, c: w.memory.remember(c.text, anchors=c.anchor),
    mcp=lambda w, c: w.tool("remember", text=c.text, anchors=c.anchor),
    http=lambda w, c: w.http("POST", f"{BANK}/memories", items=[{"content": c.text}]),
)
READING = [
    RECALL,
    Feature(
        "recall by file",
        World.anchored_file,
        cli=lambda w, c: w.cli("recall", "--file", c.path),
        python=lambda w, c: w.memory.recall(file=c.path),
        mcp=lambda w, c: w.tool("recall", file=c.path),
        hook=lambda w, c: w.hook("PostToolUse", tool_name="Read", tool_input={"file_path": c.file}),
        http=lambda w, c: w.http_tool("recall", file=c.path),
    ),
    Feature(
        "pitfalls of a failure",
        failure,
        hook=lambda w, c: w.hook(
            "PostToolUseFailure", tool_name="Bash", tool_input={"command": "make"}, error=c.error
        ),
    ),
    Feature(
        "nothing to say",
        World.nothing,
        hook=lambda w, _: w.hook("PostToolUse", tool_name="Bash", tool_input={"command": "ls"}),
    ),
    Feature(
        "brief",
        lambda _: Case(proof="This project"),
        cli=lambda w, _: w.cli("brief"),
        python=lambda w, _: w.memory.brief(),
        hook=lambda w, _: w.hook("SessionStart", source="startup"),
    ),
    Feature(
        "list",
        World.nothing,
        cli=lambda w, _: w.cli("list"),
        python=lambda w, _: w.memory.list(),
        http=lambda w, _: w.http("GET", f"{BANK}/memories/list"),
    ),
    Feature("status", World.nothing, lambda w, _: w.cli("status"), lambda w, _: w.memory.status()),
    Feature(
        "review",
        lambda _: Case(proof="step_"),
        cli=lambda w, _: w.cli("review"),
        python=lambda w, _: w.memory.review(),
        mcp=lambda w, _: w.tool("review"),
        http=lambda w, _: w.http("GET", f"ui/review?project={PROJECT}"),
    ),
    Feature(
        "memories page", World.nothing, http=lambda w, _: w.http("GET", f"ui/?project={PROJECT}")
    ),
    Feature(
        "change feed",
        lambda w: Case(key=w.memory.status().project.key),
        http=lambda w, c: w.http("GET", f"api/projects/{c.key}/changes"),
    ),
    searching("search", World.question),
    searching("search after an edit", World.edited_note),
    Feature(
        "read",
        World.note,
        cli=lambda w, c: w.cli("read", c.path),
        python=lambda w, c: w.vault.read(c.path),
        mcp=lambda w, c: w.tool("read", path=c.path),
    ),
    showing("show", World.saved),
    showing("show, long history", World.long_history),
]
WRITING = [
    REMEMBER,
    Feature(
        "remember with evidence",
        World.quoted_draft,
        cli=lambda w, c: w.cli("remember", c.text, "--evidence", *c.quote.values()),
        python=lambda w, c: w.memory.remember(c.text, evidence=[c.quote]),
        mcp=lambda w, c: w.tool("remember", text=c.text, evidence=[c.quote]),
    ),
    revising("revise", World.saved),
    revising("revise, long history", World.long_history),
    breaking("an edit breaks an anchor", World.broken),
    breaking("an edit breaks a quote", World.broken_quote),
    on_one("confirm", World.broken_quote)._replace(name="confirm a proposed quote"),
    on_one("confirm", World.broken)._replace(
        mcp=lambda w, c: w.tool("revise", ids=c.id, action="confirm")
    ),
    on_one("retire", World.saved)._replace(
        mcp=lambda w, c: w.tool("revise", ids=c.id, action="retire"),
        http=lambda w, c: w.http_tool("revise", ids=c.id, action="retire"),
    ),
    on_one("pin", World.saved),
    on_one("unpin", World.pinned),
    on_one("keep", World.learned),
    on_one("forget", World.saved)._replace(cli=lambda w, c: w.cli("forget", c.id, "--yes")),
    Feature(
        "read a document",
        World.document,
        http=lambda w, c: w.http("GET", f"{BANK}/documents/{c.name}"),
    ),
    Feature(
        "delete a document",
        World.document,
        http=lambda w, c: w.http("DELETE", f"{BANK}/documents/{c.name}"),
    ),
    Feature(
        "handoff",
        World.words,
        cli=lambda w, c: w.cli(
            "handoff", given={"title": c.name, "summary": c.text, "next_steps": ["Go on"]}
        ),
        python=lambda w, c: w.memory.handoff(c.name, c.text, "Go on"),
        mcp=lambda w, c: w.tool("handoff", title=c.name, summary=c.text, next_steps="Go on"),
    ),
    Feature(
        "handoff done",
        World.handoff,
        cli=lambda w, c: w.cli("handoff", "--done", c.id),
        python=lambda w, c: w.memory.finish_handoff(c.id),
        mcp=lambda w, c: w.tool("handoff", done=c.id),
    ),
    Feature("home", World.saved, lambda w, _: w.cli("home"), lambda w, _: w.memory.home()),
]
JOURNAL = [
    command("init"),
    logging("session", "write_agent_session", lambda c: {"session_id": c.name})._replace(
        mcp=lambda w, c: w.tool("journal", action="session", text=c.text)
    ),
    Feature(
        "session note from a transcript",
        World.transcript,
        hook=lambda w, c: w.hook("Stop", transcript_path=c.path),
    ),
    logging("task", "write_task", lambda c: {"id": c.name, "task_content": c.text}),
    logging("synthesis", "write_synthesis", synthesis),
    logging("daily", "write_daily_summary", lambda c: {"highlights": [c.text]}),
    Feature(
        "report annual",
        World.nothing,
        cli=lambda w, _: w.cli("report", "annual"),
        python=lambda w, _: w.vault.write_report("annual"),
    ),
    Feature(
        "inbox add",
        World.words,
        cli=lambda w, c: w.cli("inbox", "add", c.text),
        mcp=lambda w, c: w.tool("journal", action="capture", text=c.text),
    ),
    command("inbox", "list")._replace(mcp=lambda w, _: w.tool("journal", action="inbox")),
    Feature(
        "inbox route",
        World.captured,
        cli=lambda w, c: w.cli("inbox", "route", c.id, "memory"),
        mcp=lambda w, c: w.tool("journal", action="route", name=c.id, to="memory"),
    ),
    Feature(
        "note new",
        World.words,
        cli=lambda w, c: w.cli("note", "new", "entity", c.name),
        python=lambda w, c: w.vault.ensure_entity(c.name),
        mcp=lambda w, c: w.tool("journal", action="new", kind="entity", name=c.name),
    ),
    Feature(
        "note append",
        World.words,
        cli=lambda w, c: w.cli("note", "append", "entity-7", c.text),
        mcp=lambda w, c: w.tool("journal", action="append", name="entity-7", text=c.text),
    ),
    Feature(
        "project track",
        World.words,
        cli=lambda w, c: w.cli("project", "track", c.name),
        python=lambda w, c: w.vault.ensure_project(c.name),
        mcp=lambda w, c: w.tool("journal", action="track", name=c.name),
    ),
    Feature(
        "project move",
        World.tracked,
        cli=lambda w, c: w.cli("project", "move", c.name, "on-hold"),
        mcp=lambda w, c: w.tool("journal", action="move", name=c.name, to="on-hold"),
    ),
    command("project", "list")._replace(mcp=lambda w, _: w.tool("journal", action="projects")),
    Feature(
        "scope",
        World.words,
        cli=lambda w, c: w.cli("scope", c.name),
        mcp=lambda w, c: w.tool("journal", action="scope", text=c.name),
    ),
    command("health"),
]
HOUSEKEEPING = [
    command("--help"),
    command("completion", "bash"),
    command("project", "show"),
    command("project", "set-id", PROJECT),
    command("config", "list"),
    command("config", "get", "recall.limit"),
    command("config", "set", "recall.limit", "10"),
    command("config", "unset", "recall.limit"),
    command("setup", "--host", "claude-code"),
    command("doctor", statuses=(0, 1)),
    command("seed"),
    command("token", "create"),
    command("token", "list"),
    Feature("token revoke", World.token_id, lambda w, c: w.cli("token", "revoke", c.id)),
    Feature(
        "serve, until it listens",
        lambda _: Case(proof="http://"),
        lambda w, _: w.first_line("serve", "--port", "0", "--workers", "1", "--json"),
    ),
    Feature(
        "ui, until it listens",
        lambda _: Case(proof="http://"),
        lambda w, _: w.first_line("ui", "--no-browser", "--json"),
    ),
    command("demo"),
]
SHARING = [
    Feature("export", World.empty_folder, lambda w, c: w.cli("export", c.path), bulk=True),
    Feature(
        "disconnect",
        World.connected,
        cli=lambda w, _: w.cli("disconnect"),
        python=lambda w, _: w.memory.disconnect(),
    ),
    Feature(
        "connect",
        World.disconnected,
        cli=lambda w, c: w.cli("connect", c.path),
        python=lambda w, c: w.memory.connect(c.path),
    ),
    Feature(
        "publish all",
        World.connected,
        cli=lambda w, _: w.cli("publish", "--all"),
        python=lambda w, _: w.memory.publish(all=True),
        bulk=True,
    ),
    RECALL._replace(name="recall, connected"),
    REMEMBER._replace(name="remember, connected"),
    Feature("retry", World.queued, lambda w, _: w.cli("retry"), lambda w, _: w.memory.retry()),
]
IN_BULK = [
    Feature(
        "remember a batch",
        World.batch,
        cli=lambda w, c: w.cli("remember", given=c.items),
        python=lambda w, c: w.memory.remember_many(c.items),
        http=lambda w, c: w.http(
            "POST", f"{BANK}/memories", items=[{"content": item["body"]} for item in c.items]
        ),
        bulk=True,
    ),
    Feature("import", World.records, lambda w, c: w.cli("import", "adr", c.path), bulk=True),
    Feature("first recall", World.without_indexes, RECALL.cli, bulk=True),
    Feature("first search", World.question, lambda w, c: w.cli("search", c.text), bulk=True),
    Feature(
        "project adopt",
        World.earlier_project,
        lambda w, c: w.cli("project", "adopt", c.id),
        bulk=True,
    ),
    Feature("forget all", World.nothing, lambda w, _: w.cli("forget", "--all", "--yes"), bulk=True),
]
# In this order, each finds the world as it needs it.
FEATURES = [*READING, *WRITING, *JOURNAL, *HOUSEKEEPING, *SHARING, *IN_BULK]
