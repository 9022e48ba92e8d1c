"""An incoming webhook on loopback, in the place of Slack or Mattermost."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

SECRET = "hook-path-that-must-stay-secret"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.statuses.pop(0) if self.server.statuses else 200
        if (self.path, self.headers["Content-Type"]) != (f"/{SECRET}", "application/json"):
            status = 404
        if status == 200:
            self.server.messages.append(message)
        self.send_response(status)
        self.send_header("Location", self.server.url)
        self.end_headers()
        # Real error pages repeat the path too.
        self.wfile.write(self.path.encode())


class Chat(HTTPServer):
    """Answers with each of `statuses`, and then with 200; only that keeps a message."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/{SECRET}"
        self.messages, self.statuses = [], []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def settings(self, stranded):
        """The configuration's section `notify`."""
        return {"webhookUrlFile": str(stranded.write("webhook-url", self.url + "\n"))}

    def texts(self):
        """The messages since the last call."""
        messages, self.messages = self.messages, []
        return [message["text"] for message in messages]

    def news(self):
        return headlines(self.texts())


def headlines(texts):
    """The first line of each piece of news."""
    return [line[2:] for text in texts for line in text.split("\n") if line.startswith("• ")]
