"""A model that plays one step of a script for each request, in each maker's wire format."""

import json
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# The sandbox has a network of its own, so any port is free.
PORT = 8787
URL = f"http://127.0.0.1:{PORT}"
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10
ANSWER = "That is all done."
SUMMARY = "<state_snapshot>Work has begun.</state_snapshot>"


class ScriptedModel(ThreadingHTTPServer):
    """A step `call`s a tool or says a text. It is skipped unless the model was told its `when`."""

    def __init__(self, steps):
        super().__init__(("127.0.0.1", PORT), Handler)
        self.requests = []
        self._steps = iter(steps)

    def next_move(self, request):
        told = "\n".join(strings_in(request))
        self.requests.append(told)
        return next((step["call"] for step in self._steps if step.get("when", "") in told), ANSWER)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        if path.endswith(":generateContent"):
            # Gemini CLI asks for its summary without streaming.
            [summary] = google_events(request, SUMMARY)
            self._send("application/json", json.dumps(summary))
            return
        events = next((events for end, events in FORMATS.items() if path.endswith(end)), None)
        if events is None:
            self.send_error(404)
            return
        move = self.server.next_move(request)
        self._send("text/event-stream", "".join(map(server_sent, events(request, move))))

    def _send(self, kind, text):
        body = text.encode()
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def strings_in(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings_in(part)


def server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex}"


def anthropic_events(request, move):
    call = isinstance(move, dict) and move
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": move}
    if call:
        block = {"type": "tool_use", "id": new_id("toolu"), "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["input"])}
    message = {"id": new_id("msg"), "type": "message", "role": "assistant", "content": []}
    message |= {"model": request["model"], "usage": {"input_tokens": INPUT_TOKENS}}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    yield {"type": "message_start", "message": message}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": stop, "usage": {"output_tokens": OUTPUT_TOKENS}}
    yield {"type": "message_stop"}


def openai_events(request, move):
    call = isinstance(move, dict) and move
    item = {"type": "message", "role": "assistant", "id": new_id("msg")}
    item["content"] = [{"type": "output_text", "text": move}]
    item = {**call, "call_id": new_id("call")} if call else item
    response = {"id": new_id("resp")}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    usage["total_tokens"] = INPUT_TOKENS + OUTPUT_TOKENS
    yield {"type": "response.created", "response": response}
    yield {"type": "response.output_item.done", "item": item}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def google_events(request, move):
    call = isinstance(move, dict) and move
    content = {"role": "model", "parts": [{"functionCall": call} if call else {"text": move}]}
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    usage["totalTokenCount"] = INPUT_TOKENS + OUTPUT_TOKENS
    candidate = {"content": content, "finishReason": "STOP", "index": 0}
    yield {"candidates": [candidate], "usageMetadata": usage}


FORMATS = {
    "/v1/messages": anthropic_events,
    "/v1/responses": openai_events,
    ":streamGenerateContent": google_events,
}
