"""Changes replies as a dishonest server would, with a correct checksum.

tamper.py HOW IN OUT    one file
tamper.py HOW URL       a proxy for that server, which prints its port and then each request's path
"""
import ctypes
import http.server
import sys
import urllib.request

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.argtypes, XXH3.restype = [ctypes.c_char_p, ctypes.c_size_t], ctypes.c_uint64


def tamper(how, reply):
    start, count = {"honest": (0, 0), "untag": (68, 32), "noise": (2000, 64)}[how]
    body = reply[:start] + bytes(count) + reply[start + count : -8]
    return body + XXH3(body, len(body)).to_bytes(8, "little")


class Proxy(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        print(self.path, flush=True)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        reply = direct.open(sys.argv[2].rstrip("/") + self.path, body).read()
        if self.path == "/fhe/infer":
            reply = tamper(sys.argv[1], reply)
        self.send_response(200)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_POST = do_GET


if len(sys.argv) == 4:
    with open(sys.argv[2], "rb") as source, open(sys.argv[3], "wb") as target:
        target.write(tamper(sys.argv[1], source.read()))
else:
    server = http.server.HTTPServer(("127.0.0.1", 0), Proxy)
    print(server.server_port, flush=True)
    server.serve_forever()
