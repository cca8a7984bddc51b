"""Runs a client against a loopback proxy that misbehaves, and exits as the client does.

    faulty_node.py UPSTREAM FAULT... -- COMMAND...

COMMAND gets `--rpc PROXY`. A FAULT is METHOD:KIND[:FIRST[:LAST]], and hits those requests for the
method, counted from 1: by default the first only, and with `all` every one. METHOD may be `*`. The
first fault that hits a request decides. The kinds are in `Proxy`; some take KIND=VALUE.
"""

import json
import subprocess
import sys
import threading
import time
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

LIMIT_S = 600
L2_LEAD = 380_000_000  # Of Arbitrum's block numbers over those that its contracts see.
separator = sys.argv.index("--")
upstream, command = sys.argv[1], sys.argv[separator + 1 :]
direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def post(body):
    request = urllib.request.Request(upstream, body, {"Content-Type": "application/json"})
    with direct.open(request, timeout=LIMIT_S) as reply:
        return reply.read()


def ask(method, *params):
    call = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return json.loads(post(json.dumps(call).encode()))["result"]


class Fault:
    def __init__(self, text):
        self.method, self.kind, *span = text.split(":")
        span = [1, sys.maxsize] if span == ["all"] else span
        self.first = int(span[0]) if span else 1
        self.last = int(span[1]) if len(span) > 1 else self.first
        self.seen = 0

    def hits(self, method):
        if self.method not in ("*", method):
            return False
        self.seen += 1
        return self.first <= self.seen <= self.last


class Proxy(BaseHTTPRequestHandler):
    banned_until = None
    undo = None  # A method and a snapshot.

    def do_POST(self):
        self.call = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        kinds = [fault.kind for fault in faults if fault.hits(self.call["method"])]
        kind, _, self.value = (kinds[0] if kinds else "none").partition("=")
        getattr(self, "fault_" + kind)()

    def log_message(self, *_):
        pass

    def forward(self):
        reply = post(json.dumps(self.call).encode())
        if Proxy.undo and Proxy.undo[0] == self.call["method"] and json.loads(reply).get("result"):
            ask("evm_revert", Proxy.undo[1])
            Proxy.undo = None
        return reply

    def result(self):
        return json.loads(self.forward())["result"]

    def reply(self, body, status=200, retry_after=None):
        try:
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)
        except ConnectionError:
            pass

    def answer(self, status=200, **fields):
        self.reply(json.dumps({"jsonrpc": "2.0", "id": self.call["id"], **fields}).encode(), status)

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
        self.answer(result=self.result()[:-64])

    def fault_say(self):
        self.answer(error={"code": -32000, "message": self.value.replace("_", " ")})

    def fault_status(self):
        """Gives the node's errors that HTTP status."""
        reply = self.forward()
        self.reply(reply, int(self.value) if "error" in json.loads(reply) else 200)

    def fault_range(self):
        """Searches at most that many blocks."""
        query = self.call["params"][0]
        if int(query["toBlock"], 16) - int(query["fromBlock"], 16) < int(self.value):
            return self.fault_none()
        self.answer(400, error={"code": -32600, "message": f"up to a {self.value} block range"})

    def fault_ban(self):
        """Refuses everything for that many seconds, and says so."""
        Proxy.banned_until = Proxy.banned_until or time.monotonic() + int(self.value)
        if time.monotonic() >= Proxy.banned_until:
            return self.fault_none()
        self.reply(b"", 429, retry_after=self.value)

    def fault_geth(self):
        """Estimates in the latest block, where anvil would in the next."""
        self.call["params"][1:] = ["latest"]
        self.fault_none()

    def fault_arbitrum(self):
        method, params = self.call["method"], self.call["params"]

        def lower(number):
            return number if number == "latest" else hex(max(int(number, 16) - L2_LEAD, 0))

        def lift(item, key):
            return {**item, key: hex(int(item[key], 16) + L2_LEAD)}

        if method == "eth_getLogs":
            params[0].update({key: lower(params[0][key]) for key in ("fromBlock", "toBlock")})
            self.answer(result=[lift(event, "blockNumber") for event in self.result()])
        elif method == "eth_getBlockByNumber":
            params[0] = lower(params[0])
            block = self.result()
            self.answer(result={**lift(block, "number"), "l1BlockNumber": block["number"]})
        else:
            self.fault_none()

    def fault_crowded(self):
        """Puts another transaction before this receipt's, as on a public chain."""
        receipt = self.result()
        self.answer(result=receipt and {**receipt, "transactionIndex": "0x1"})

    def fault_undo(self):
        """Takes the transaction's block back, after the next answer to that method."""
        Proxy.undo = self.value, ask("evm_snapshot")
        reply = self.forward()
        while not ask("eth_getTransactionReceipt", json.loads(reply)["result"]):
            time.sleep(0.01)
        self.reply(reply)

    def fault_mine(self):
        reply = self.forward()
        ask("evm_mine")
        self.reply(reply)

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
