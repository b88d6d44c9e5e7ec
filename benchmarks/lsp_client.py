"""Just enough of an editor to measure the language server. Linux only."""

import itertools
import json
import subprocess
import sys
from pathlib import Path


class Editor:
    def __init__(self, root):
        command = [sys.executable, "-m", "flake8_e2e_coverage", "server"]
        self._server = subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._versions = itertools.count()
        self._send("initialize", {"processId": None, "rootUri": None, "capabilities": {}}, id=0)
        self._receive()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.communicate()

    def cpu_of(self, path, content):
        """Type a text, and return the CPU time that the server spends until it has published its findings."""
        before, text = self._cpu(), content.decode()
        document = {"uri": path.as_uri(), "version": next(self._versions)}
        if document["version"]:
            self._send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
        else:
            self._send("textDocument/didOpen", {"textDocument": {**document, "languageId": "python", "text": text}})
        for diagnostic in self._receive()["params"]["diagnostics"]:
            if diagnostic.get("code") in ("COV010", None):  # a server that gave up early would look fast
                sys.exit(diagnostic["message"])
        return self._cpu() - before

    def _cpu(self):
        threads = Path(f"/proc/{self._server.pid}/task").iterdir()
        return sum(int((thread / "schedstat").read_text().split()[0]) for thread in threads) / 10**9

    def _send(self, method, params, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self._server.stdin.flush()

    def _receive(self):
        headers = dict(line.strip().split(b": ") for line in iter(self._server.stdout.readline, b"\r\n"))
        return json.loads(self._server.stdout.read(int(headers[b"Content-Length"])))
