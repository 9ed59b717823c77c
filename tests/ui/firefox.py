"""Debian's Firefox, through its own Marionette protocol: Playwright drives only a patched build."""

import json
import shutil
import socket
import subprocess
from contextlib import contextmanager

from tests.support import free_port, require, wait_for


class Firefox:
    def __init__(self, connection):
        self._stream = connection.makefile("rwb")
        self._receive()
        self.ask("NewSession", capabilities={"alwaysMatch": {"timeouts": {"implicit": 30_000}}})

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def ask(self, name, **parameters):
        message = json.dumps([0, 1, f"WebDriver:{name}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert error is None, error
        return result

    def find(self, selector):
        def found():
            return self.ask("FindElements", using="css selector", value=selector)

        return next(iter(wait_for(found, 30)[0].values()))

    def click(self, selector):
        self.ask("ElementClick", id=self.find(selector))

    def type(self, selector, text):
        self.ask("ElementSendKeys", id=self.find(selector), text=text)


@contextmanager
def firefox(profile):
    program, port = require(shutil.which("firefox-esr"), "Firefox is not installed"), free_port()
    # A proxy on a closed port of this machine, which Firefox uses for all but loopback.
    closed = {"network.proxy.type": 1, "network.proxy.socks": "127.0.0.1"}
    preferences = {"marionette.port": port, **closed, "network.proxy.socks_port": free_port()}
    profile.mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});\n' for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    words = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with (
        subprocess.Popen(words, stderr=subprocess.DEVNULL) as process,
        socket.socket() as connection,
    ):
        try:
            wait_for(lambda: connection.connect_ex(("127.0.0.1", port)) == 0)
            connection.settimeout(90)
            yield Firefox(connection)
        finally:
            process.terminate()
