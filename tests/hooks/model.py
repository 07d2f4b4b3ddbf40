"""A scripted model on loopback, which speaks the protocols of all the clients."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LAST_WORDS = "Done."


def anthropic_messages(calls):
    usage = {"input_tokens": 1, "output_tokens": 1}
    yield {"type": "message_start", "message": {
        "id": "message-" + (calls[0][0] if calls else "last"), "type": "message",
        "role": "assistant", "model": "mock", "content": [], "usage": usage}}
    blocks = [({"type": "tool_use", "id": call, "name": name, "input": {}},
               {"type": "input_json_delta", "partial_json": json.dumps(arguments)})
              for call, name, arguments in calls]
    words = ({"type": "text", "text": ""}, {"type": "text_delta", "text": LAST_WORDS})
    for index, (block, delta) in enumerate(blocks or [words]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "usage": usage,
           "delta": {"stop_reason": "tool_use" if calls else "end_turn"}}
    yield {"type": "message_stop"}


def openai_responses(calls):
    """A tool's name may have a namespace before a dot. Arguments that are text are free-form."""
    yield {"type": "response.created", "response": {"id": "response"}}
    for call, name, arguments in calls:
        namespace, _, name = name.rpartition(".")
        item = {"call_id": call, "name": name, **({"namespace": namespace} if namespace else {})}
        if isinstance(arguments, str):
            item.update(type="custom_tool_call", input=arguments)
        else:
            item.update(type="function_call", arguments=json.dumps(arguments))
        yield {"type": "response.output_item.done", "item": item}
    if not calls:
        yield {"type": "response.output_item.done", "item": {
            "type": "message", "role": "assistant",
            "content": [{"type": "output_text", "text": LAST_WORDS}]}}
    yield {"type": "response.completed", "response": {"id": "response"}}


def chat_completions(calls):
    delta = {"content": LAST_WORDS}
    if calls:
        delta = {"tool_calls": [{"index": index, "id": call, "type": "function",
                                 "function": {"name": name, "arguments": json.dumps(arguments)}}
                                for index, (call, name, arguments) in enumerate(calls)]}
    for choice in ({"delta": {"role": "assistant", **delta}},
                   {"delta": {}, "finish_reason": "tool_calls" if calls else "stop"}):
        yield {"id": "completion", "object": "chat.completion.chunk", "model": "mock",
               "created": 1, "choices": [{"index": 0, **choice}]}


def generate_content(calls):
    parts = [{"functionCall": {"name": name, "args": arguments}} for _, name, arguments in calls]
    yield {"candidates": [{"content": {"role": "model", "parts": parts or [{"text": LAST_WORDS}]},
                           "finishReason": "STOP"}]}


PROTOCOLS = {"/messages": anthropic_messages, "/responses": openai_responses,
             "/chat/completions": chat_completions, ":streamGenerateContent": generate_content}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"])).decode()
        path = self.path.partition("?")[0]
        protocol = next((each for end, each in PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            self.send_error(404)
            return
        # A request without tools asks for a title or the like.
        calls = self.server.next_calls(body) if json.loads(body).get("tools") else []
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in protocol(calls):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        if protocol is chat_completions:
            self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    """Answers each request with the next turn of its script, and at last with some words.

    A turn is a list of (tool, arguments), or a function that makes one from the request.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script, self.requests = [], []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def next_calls(self, request):
        self.requests.append(request)
        turn = self.script.pop(0) if self.script else []
        return [(f"call_{len(self.requests)}_{index}", *call)
                for index, call in enumerate(turn(request) if callable(turn) else turn)]
