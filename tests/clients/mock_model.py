"""A model on loopback that keeps its requests. It speaks chat completions and, for Codex, Responses."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

ANSWER = "MOCK-OK"


def text_of(content):
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or [])


class Request:
    """One request, in either format."""

    def __init__(self, body):
        self.items = body.get("input") or body["messages"]
        self.tools = body.get("tools", [])

    def said_by(self, *roles):
        return [text_of(item.get("content")) for item in self.items if item.get("role") in roles]

    @property
    def prompt(self):
        return self.said_by("user")[-1]

    @property
    def context(self):
        return "\n".join(self.said_by("system", "developer", "user"))

    @property
    def tool_results(self):
        outputs = [item["output"] for item in self.items if item.get("type") == "function_call_output"]
        return self.said_by("tool") + [text_of(output) for output in outputs]


def responses_stream(call):
    item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    if call:
        item = {"type": "function_call", "call_id": "call", **call}
    usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
    events = [
        {"type": "response.created", "response": {"id": "response"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": "response", "usage": usage}},
    ]
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


def chat_stream(call):
    delta, end = {"content": ANSWER}, "stop"
    if call:
        delta = {"tool_calls": [{"index": 0, "id": "call", "type": "function", "function": call}]}
        end = "tool_calls"
    choices = [{"delta": {"role": "assistant", **delta}}, {"delta": {}, "finish_reason": end}]
    chunks = [{"id": "chat", "model": "mock", "choices": [{"index": 0, **choice}]} for choice in choices]
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def send(self, kind, text):
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", len(text.encode()))
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.send("application/json", json.dumps({"data": [{"id": "mock"}], "models": []}))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with self.server.log.open("a") as log:
            print(json.dumps(body), file=log)
        request, call = Request(body), None
        # OpenCode also asks for a title, and offers no tools then.
        if request.tools:
            self.server.requests.append(request)
            call, self.server.call = self.server.call, None
        stream = responses_stream if self.path.endswith("/responses") else chat_stream
        self.send("text/event-stream", stream(call))


class MockModel(ThreadingHTTPServer):
    def __init__(self, log):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.log, self.requests, self.call = log, [], None

    def will_call(self, name, arguments, **fields):
        """Makes the next answer a tool call."""
        self.call = {"name": name, "arguments": json.dumps(arguments), **fields}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
