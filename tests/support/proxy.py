"""Loopback stand-ins that inject faults between the plugin and the real API server."""

import gzip
import select
import socket
import ssl
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import urllib3


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *details):
        pass

    def upstream(self, path=None, **headers):
        """The real server's answer, unpacked."""
        passed = {key: value for key, value in self.headers.items() if key not in ("Host", "Accept-Encoding")}
        answer = self.server.pool.request("GET", self.server.target + (path or self.path), headers=passed | headers)
        return answer.status, answer.data, {"Content-Type": answer.headers.get("Content-Type", "text/plain")}

    def begin(self, status, headers):
        self.send_response(status)
        for key, value in headers.items():
            self.send_header(key, str(value))
        self.end_headers()

    def answer(self, status, body, headers):
        self.begin(status, {**headers, "Content-Length": len(body)})
        self.wfile.write(body)

    def compressed(self):
        status, body, headers = self.upstream()
        return status, gzip.compress(body), {**headers, "Content-Encoding": "gzip"}

    def do_GET(self):
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers))
        with suppress(OSError):
            self.server.behave(self)

    def do_CONNECT(self):
        self.server.seen.append(SimpleNamespace(path=self.path, headers=self.headers))
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far, suppress(OSError):
            self.begin(200, {})
            ends = {self.connection: far, far: self.connection}
            while data := (source := select.select(list(ends), [], [])[0][0]).recv(65536):
                ends[source].sendall(data)
        self.close_connection = True


def forward(request):
    request.answer(*request.upstream())


@contextmanager
def serve(behave=forward, target=None, ca_file=None, certificate=None):
    """`behave` gets each GET. The server has `url`, `seen`, and `stopping`, on which a handler may wait."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    if certificate:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(*certificate)
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    server.url = f"http{'s' if certificate else ''}://127.0.0.1:{server.server_port}"
    server.behave, server.target, server.seen, server.stopping = behave, target, [], threading.Event()
    server.pool = urllib3.PoolManager(ca_certs=ca_file and str(ca_file), maxsize=8)
    server.handle_error = lambda *details: None
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    try:
        yield server
    finally:
        server.stopping.set()
        server.shutdown()
        server.server_close()


def in_front_of(plane, behave=forward, certificate=None):
    own = (plane.ca_file, plane.ca_file.with_suffix(".key"))
    return serve(behave, plane.server, plane.ca_file, certificate or own)
