"""An HTTP proxy on loopback that knows only CONNECT, and only one destination."""

import select
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        self.server.targets.append(self.path)
        self.server.logins.append(self.headers["Proxy-Authorization"])
        if self.path != self.server.destination:
            self.send_error(403)
            return
        with socket.create_connection(("127.0.0.1", self.server.destination_port)) as upstream:
            self.send_response(200)
            self.end_headers()
            self.relay({self.connection: upstream, upstream: self.connection})

    def relay(self, peers):
        try:
            while True:
                for source in select.select(list(peers), [], [])[0]:
                    data = source.recv(65536)
                    if not data:
                        return
                    peers[source].sendall(data)
        except ConnectionError:
            pass


class Tunnel(ThreadingHTTPServer):
    """Forwards to one loopback port, and records every target and login that it was sent."""

    def __init__(self, destination_port):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.destination_port = destination_port
        self.destination = f"127.0.0.1:{destination_port}"
        self.targets = []
        self.logins = []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
