"""month_server.py FILE: serves FILE on a loopback port, which it prints, as three Lichess months.

2025-01 comes whole, 2025-02 breaks off every 100,000 bytes, and 2025-03 breaks off for good.
"""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

DATA = Path(sys.argv[1]).read_bytes()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        month = self.path.removeprefix("/lichess_db_standard_rated_").removesuffix(".pgn.zst")
        start = int(self.headers.get("Range", "bytes=0-")[6:-1])
        if month not in ("2025-01", "2025-02", "2025-03"):
            return self.send_error(404)
        if month == "2025-03" and start > 0:
            return self.send_error(503)
        self.send_response(206 if start else 200)
        if start:
            self.send_header("Content-Range", f"bytes {start}-{len(DATA) - 1}/{len(DATA)}")
        self.send_header("Content-Length", str(len(DATA) - start))
        self.end_headers()
        self.wfile.write(DATA[start : None if month == "2025-01" else start + 100_000])


server = HTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
