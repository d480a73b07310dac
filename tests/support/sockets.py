"""Serves a request handler on a loopback port."""

import socket
import struct
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx


@contextmanager
def served(handle):
    """Give the base URL. If `handle` raises a transport error, the connection is reset."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def respond(self):
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length)
            request = httpx.Request(
                self.command, url + self.path, headers=self.headers.items(), content=body
            )
            try:
                if len(body) < length:
                    raise httpx.ReadError("the client went away")
                response = handle(request)
            except httpx.TransportError:
                self.connection.setsockopt(
                    socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
                )
                self.close_connection = True
                self.connection.close()
                return
            content = response.read()
            self.send_response(response.status_code)
            for name, value in {**response.headers, "content-length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content)

        do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield url
        finally:
            server.shutdown()
