"""A language server that does what its one argument, a JSON object, tells it.

A method's name maps to its result, in which ROOT stands for the root's URI. Under "before", a
method's name maps to Python code that runs first. Every method is noted in the file "log".
"""

import json
import os
import sys

script = json.loads(sys.argv[1])
root = ""


def put(text):
    sys.stdout.buffer.write(text.encode())
    sys.stdout.buffer.flush()


def send(**message):
    body = json.dumps({"jsonrpc": "2.0", **message}).replace("ROOT", root)
    put(f"content-length: {len(body)}\r\nContent-Type: text/json\r\n\r\n{body}")


def receive():
    header = sys.stdin.buffer.readline()
    if not header:
        os._exit(1)
    sys.stdin.buffer.readline()
    return json.loads(sys.stdin.buffer.read(int(header.split(b":")[1])))


while True:
    message = receive()
    method = message["method"]
    if "log" in script:
        with open(script["log"], "a") as log:
            print(method, file=log)
    if method == "initialize":
        root = message["params"]["rootUri"]
    exec(script.get("before", {}).get(method, ""))
    if method == "exit":
        break
    if "id" in message:
        send(id=message["id"], result=script.get(method))
