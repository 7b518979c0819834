"""A bank behind an MCP server on stdio.

The official SDK takes a second to import, which a hook does not have, and three methods will do.
"""

import json
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from pumice import __version__
from pumice.banks.child import Child
from pumice.banks.port import BankDocument, Refused, documents_in, parsed
from pumice.errors import Unavailable
from pumice.system import http

_HINT = "Run its command by hand to see why, or run `pumice disconnect --bank`."
_PROTOCOL = "2024-11-05"
_DELETE_TOOL = "delete_document"
_METHOD_NOT_FOUND = -32601


class Tools(NamedTuple):
    """The names of the server's tools. `forget` clears the whole bank."""

    retain: str
    recall: str
    forget: str


class McpBank:
    """`name` is for messages, as the command may hold a token."""

    def __init__(
        self, command: Sequence[str], folder: str, tools: Tools, bank: str, key: str, name: str
    ) -> None:
        self._command = command
        self._folder = folder
        self._tools = tools
        self._bank = bank
        self._key = key
        self._name = name
        self._child: Child | None = None
        self._arguments: dict[str, Any] = {}
        self._requests = 0

    def check(self) -> None:
        self._require("retain", self._tools.retain)
        self._require("recall", self._tools.recall)

    def keeps_documents(self) -> bool:
        listed = self._listed_tools()
        tools = (self._tools.retain, _DELETE_TOOL)
        return all("document_id" in listed.get(tool, ()) for tool in tools)

    def retain(self, documents: Sequence[BankDocument]) -> None:
        self._require("retain", self._tools.retain)
        for id, text in documents:
            named = {"document_id": id} if self.keeps_documents() else {}
            self._call(self._tools.retain, content=text, **named)

    def recall(self, query: str) -> list[BankDocument]:
        self._require("recall", self._tools.recall)
        found = []
        for text in self._call(self._tools.recall, query=query):
            reply = parsed(text)
            if isinstance(reply, dict) and isinstance(reply.get("text"), str):
                reply = [reply]
            listed = documents_in(reply)
            found += [BankDocument("", text)] if listed is None else listed
        return found

    def delete(self, id: str) -> None:
        # Never the forget tool: a server that ignores the id would clear the bank.
        try:
            self._call(_DELETE_TOOL, document_id=id)
        except _ToolFailed as error:
            if not error.is_absence:
                raise

    def clear(self) -> None:
        self._require("forget", self._tools.forget)
        self._call(self._tools.forget)

    def close(self) -> None:
        if self._child is not None:
            self._child.stop(http.call_end())
            self._child = None

    def _require(self, role: str, tool: str) -> None:
        if tool not in self._listed_tools():
            raise Refused(
                f"{self._name} has no tool named {tool!r}",
                hint=f"Run `pumice connect --mcp COMMAND --{role}-tool NAME`.",
            )

    def _listed_tools(self) -> dict[str, Any]:
        """Start the server if need be, and return the arguments of each of its tools."""
        if self._child is not None:
            return self._arguments
        end = http.call_end()
        environment = {**os.environ, "PUMICE_TOKEN": self._key}
        try:
            self._child = Child(self._command, self._folder, environment)
        except OSError as error:
            problem = f"{self._name} cannot be started ({error.strerror})"
            raise Unavailable(problem, hint=_HINT) from None
        client = {"name": "pumice", "version": __version__}
        greeting = {"protocolVersion": _PROTOCOL, "capabilities": {}, "clientInfo": client}
        self._request("initialize", greeting, end)
        self._send(method="notifications/initialized")
        page = self._request("tools/list", {}, end)
        tools = _objects(page.get("tools"))
        while cursor := page.get("nextCursor"):
            page = self._request("tools/list", {"cursor": cursor}, end)
            tools += _objects(page.get("tools"))
        for tool in tools:
            schema = _object(tool.get("inputSchema"))
            self._arguments[str(tool.get("name"))] = _object(schema.get("properties"))
        return self._arguments

    def _call(self, tool: str, **arguments: str) -> list[str]:
        """Return the text parts of a tool's result."""
        call = {"name": tool, "arguments": {"bank_id": self._bank, **arguments}}
        result = self._request("tools/call", call, http.call_end())
        parts = _objects(result.get("content"))
        texts = [text for part in parts if isinstance(text := part.get("text"), str)]
        if result.get("isError"):
            raise _ToolFailed(tool, self._name, " ".join(texts))
        return texts

    def _request(self, method: str, params: dict[str, Any], end: float) -> dict[str, Any]:
        assert self._child is not None
        self._requests += 1
        self._send(id=self._requests, method=method, params=params)
        try:
            while True:
                # Servers print banners and notifications between their answers.
                message = _object(parsed(self._child.receive(end)))
                if "method" not in message and message.get("id") == self._requests:
                    break
                if "method" in message and "id" in message:
                    self._answer(message)
        except (TimeoutError, EOFError) as error:
            self._child.stop(end)
            self._child = None
            late = isinstance(error, TimeoutError)
            problem = "did not answer in time" if late else "did not send a whole MCP reply"
            raise Unavailable(f"{self._name} {problem}", hint=_HINT) from None
        if "result" not in message and method == "tools/call":
            raise _ToolFailed(params["name"], self._name, str(message.get("error")))
        if "result" not in message:
            raise Unavailable(f"{self._name} answered {method} with an error", hint=_HINT)
        return _object(message["result"])

    def _answer(self, request: dict[str, Any]) -> None:
        if request["method"] == "ping":
            self._send(id=request["id"], result={})
        else:
            error = {"code": _METHOD_NOT_FOUND, "message": "Method not found"}
            self._send(id=request["id"], error=error)

    def _send(self, **message: Any) -> None:
        assert self._child is not None
        self._child.send(json.dumps({"jsonrpc": "2.0", **message}).encode())


class _ToolFailed(Refused):
    """The server's words are not repeated, as they may quote the key."""

    def __init__(self, tool: str, server: str, words: str) -> None:
        super().__init__(f"The tool {tool!r} of {server} failed", hint="Its log should say why.")
        self.is_absence = "not found" in words.lower()


def _object(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _objects(value: Any) -> list[dict[str, Any]]:
    return [*map(_object, value)] if isinstance(value, list) else []
