"""A real SMTP server on loopback."""

import email.policy
import ssl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support.control_plane import free_ports


class Mailbox:
    """Refuses those in `refused` for now, and in `dead` for good. With `login`, it demands that."""

    def __init__(self, login=None, certificate=None):
        self.letters, self.refused, self.login = [], set(), login
        self.dead, self.tried = set(), []
        (port,) = free_ports(1)
        self.url = f"smtp://127.0.0.1:{port}"
        options = {}
        if certificate:
            options["tls_context"] = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            options["tls_context"].load_cert_chain(*certificate)
        if login:
            options.update(authenticator=self.check, auth_require_tls=False)
        self.controller = Controller(self, "127.0.0.1", port, ready_timeout=60, **options)

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    def check(self, _server, _session, _envelope, _mechanism, given):
        right = (given.login.decode(), given.password.decode()) == self.login
        return AuthResult(success=right, handled=False)

    async def auth_GSSAPI(self, _server, _arguments):
        """Offered, as by Exchange, and of no use without a ticket."""
        return AuthResult(success=False, handled=False)

    async def handle_RCPT(self, _server, session, envelope, address, _options):
        if self.login and not session.authenticated:
            return "530 log in first"
        self.tried.append(address)
        if address in self.dead:
            return "550 no such user"
        if address in self.refused:
            return "450 mailbox busy"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, _server, _session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.default)
        assert envelope.rcpt_tos == [message["To"]] and not message.defects
        self.letters.append(message)
        return "250 OK"

    def settings(self, **more):
        return {"url": self.url, "from": "storage@example.com", "domains": ["example.com"], **more}

    def take(self):
        """The text of each message since the last call, by its recipient."""
        letters, self.letters = self.letters, []
        texts = {letter["To"]: letter.get_content().replace("\r\n", "\n") for letter in letters}
        assert len(texts) == len(letters), "someone got two"
        return texts
