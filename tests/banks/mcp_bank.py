"""An MCP memory server with tsforge's three tools, and in mode `documents` with ids too."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

folder = Path(sys.argv[1])
mode = (folder / "mode").read_text(encoding="utf-8") if (folder / "mode").exists() else ""
TOOLS = {"retain": ["content"], "recall": ["query"], "forget": []}
if mode == "documents":
    TOOLS |= {"retain": ["content", "document_id"], "delete_document": ["document_id"]}


def keep(name, value):
    (folder / name).write_text(json.dumps(value), encoding="utf-8")


def call(name, arguments):
    texts = json.loads((folder / "texts").read_bytes()) if (folder / "texts").exists() else {}
    assert set(arguments) == {"bank_id", *TOOLS[name]}
    if name == "retain":
        texts[arguments.get("document_id", str(len(texts)))] = arguments["content"]
    elif name == "delete_document":
        texts.pop(arguments["document_id"], None)
    keep("texts", {} if name == "forget" else texts)
    listing = "\n".join(f"* Note: {text}" for text in texts.values())
    text = "Something broke" if mode == "failing" else listing
    return {"content": [{"type": "text", "text": text}], "isError": mode == "failing"}


keep("key", os.environ.get("PUMICE_TOKEN"))
if mode == "hung":
    helper = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
    keep("starting", [os.getpid(), helper.pid])
    (folder / "starting").replace(folder / "pids")
    time.sleep(60)
while mode == "flooding":
    print("{}")
print("A banner that is no JSON", flush=True)
for line in sys.stdin if mode != "crashing" else ():
    request = json.loads(line)
    if "id" in request:
        result = {"protocolVersion": "2024-11-05"}
        if request["method"] == "tools/list":
            schemas = {name: {"properties": dict.fromkeys(TOOLS[name], True)} for name in TOOLS}
            result = {"tools": [{"name": n, "inputSchema": s} for n, s in schemas.items()]}
        elif request["method"] == "tools/call":
            result = None if "poison" in line else call(**request["params"])
        reply = {"result": result} if result else {"error": {"code": -32602, "message": "No"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
