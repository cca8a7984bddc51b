"""Runs a client against a loopback proxy that misbehaves, and exits as the client does.

    faulty_node.py UPSTREAM FAULT... -- COMMAND...

COMMAND gets `--rpc PROXY`. A FAULT is METHOD:KIND[:FIRST[:LAST]], and hits those requests for the
method, counted from 1: by default the first only. METHOD may be `*`. The kinds are in `Proxy`.
"""

import json
import subprocess
import sys
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LIMIT_S = 600
separator = sys.argv.index("--")
upstream, command = sys.argv[1], sys.argv[separator + 1 :]
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Fault:
    def __init__(self, text):
        self.method, self.kind, *span = text.split(":")
        self.first = int(span[0]) if span else 1
        self.last = int(span[1]) if len(span) > 1 else self.first
        self.seen = 0

    def hits(self, method):
        if self.method not in ("*", method):
            return False
        self.seen += 1
        return self.first <= self.seen <= self.last


class Proxy(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        self.call = json.loads(self.body)
        kinds = [fault.kind for fault in faults if fault.hits(self.call["method"])]
        kind, _, self.value = (kinds[0] if kinds else "none").partition("=")
        getattr(self, "fault_" + kind)()

    def log_message(self, *_):
        pass

    def forward(self):
        request = urllib.request.Request(upstream, self.body, {"Content-Type": "application/json"})
        with direct.open(request, timeout=LIMIT_S) as reply:
            return reply.read()

    def reply(self, body, status=200):
        try:
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass

    def answer(self, **fields):
        self.reply(json.dumps({"jsonrpc": "2.0", "id": self.call["id"], **fields}).encode())

    def fault_none(self):
        self.reply(self.forward())

    def fault_error(self):
        self.answer(error={"code": -32603, "message": "out of \x1b[31msorts\0"})

    def fault_late_error(self):
        self.forward()
        self.fault_error()

    def fault_busy(self):
        self.reply(b"", 503)

    def fault_garbage(self):
        self.reply(b"<html>")

    def fault_stale(self):
        self.answer(id=0, result="0x0")

    def fault_flood(self):
        self.reply(b" " * (17 << 20))

    def fault_hang(self):
        self.rfile.read(1)  # Until the client hangs up.

    def fault_late_hang(self):
        self.forward()
        self.fault_hang()

    def fault_drop(self):
        self.answer(result="0x" + "00" * 32)

    def fault_result(self):
        self.answer(result=json.loads(self.value))

    def fault_cut(self):
        self.answer(result=json.loads(self.forward())["result"][:-64])

    def fault_kill(self):
        started.wait()
        client.kill()

    def fault_late_kill(self):
        self.forward()
        self.fault_kill()


faults = [Fault(text) for text in sys.argv[2:separator]]
started = threading.Event()
server = ThreadingHTTPServer(("127.0.0.1", 0), Proxy)
threading.Thread(target=server.serve_forever, daemon=True).start()
client = subprocess.Popen([*command, "--rpc", f"http://127.0.0.1:{server.server_port}"])
started.set()
watchdog = threading.Timer(LIMIT_S, client.terminate)
watchdog.daemon = True
watchdog.start()
status = client.wait()
sys.exit(128 - status if status < 0 else status)
