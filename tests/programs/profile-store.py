#!/usr/bin/env python3
"""A stand-in for a profile store. It writes its port to `port`, refuses the first request, and keeps the body of each
later one as N.pb.gz and its path in `requests`.
"""

import itertools
import os
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

numbers = itertools.count()


class Store(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        body, number = self.rfile.read(int(self.headers["Content-Length"])), next(numbers)
        if number:
            Path(f"{number}.pb.gz").write_bytes(body)
            with open("requests", "a") as requests:
                print(self.path, file=requests)
        self.send_response(200 if number else 503)
        self.end_headers()


server = HTTPServer(("127.0.0.1", 0), Store)
Path("port.new").write_text(str(server.server_port))
os.rename("port.new", "port")
server.serve_forever()
