"""Serves `examples/proxy.py` on a socket that it inherits, and tells its CPU time at `/cpu`.

Usage: python proxy_server.py SOCKET [--no-filter]
"""

import runpy
import socket
import sys
import time
from pathlib import Path

import uvicorn

import richscan


class NoFilter:
    def __init__(self, **options):
        pass

    def feed_sse(self, data):
        return data

    def close_sse(self):
        return b""


if __name__ == "__main__":
    if "--no-filter" in sys.argv:
        richscan.ChunkFilter = NoFilter
    app = runpy.run_path(str(Path(__file__).parents[1] / "examples/proxy.py"))["app"]
    app.get("/cpu")(lambda: time.process_time())
    server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
    server.run([socket.socket(fileno=int(sys.argv[1]))])
