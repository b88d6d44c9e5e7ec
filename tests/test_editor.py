"""The plugin behind the real python-lsp-server, spoken to as an editor would."""

import contextlib
import json
import queue
import subprocess
import sys
import threading

from support import ENVIRONMENT, marked


class Editor:
    def __init__(self, server):
        self.server = server
        self.messages = queue.Queue()
        threading.Thread(target=self.listen, daemon=True).start()

    def listen(self):
        length = 0
        for line in self.server.stdout:
            if line.lower().startswith(b"content-length:"):
                length = int(line.split(b":")[1])
            elif not line.strip():
                self.messages.put(json.loads(self.server.stdout.read(length)))

    def send(self, method, parameters, **more):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": parameters, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def wait_for(self, key, value):
        while (message := self.messages.get(timeout=120)).get(key) != value:
            pass
        return message

    def diagnostics(self):
        published = self.wait_for("method", "textDocument/publishDiagnostics")["params"]["diagnostics"]
        return [(d["code"], *d["range"]["start"].values(), d["message"]) for d in published if d["source"] == "flake8"]


@contextlib.contextmanager
def editor_in(root):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    server = subprocess.Popen([sys.executable, "-m", "pylsp"], cwd=root, env=ENVIRONMENT, **pipes)
    try:
        editor = Editor(server)
        editor.send("initialize", {"processId": None, "rootUri": root.as_uri(), "capabilities": {}}, id=1)
        editor.wait_for("id", 1)
        editor.send("initialized", {})
        settings = {"pylsp": {"plugins": {"flake8": {"enabled": True, "select": ["COV"]}}}}
        editor.send("workspace/didChangeConfiguration", {"settings": settings})
        yield editor
    finally:
        server.kill()
        server.wait()


def test_a_diagnostic_comes_and_goes_in_an_unsaved_buffer(project):
    uri = (project.root / "tests/test_new.py").as_uri()
    wrong = marked(note="混合", arch="x.py:1:2: y")
    with editor_in(project.root) as editor:

        def edit(version, text):
            document = {"uri": uri, "version": version}
            editor.send("textDocument/didChange", {"textDocument": document, "contentChanges": [{"text": text}]})
            return editor.diagnostics()

        document = {"uri": uri, "languageId": "python", "version": 1, "text": wrong}
        editor.send("textDocument/didOpen", {"textDocument": document})
        ((code, line, character, message),) = editor.diagnostics()
        assert (code, line, character) == ("COV003", 1, wrong.split("\n")[1].index("x.py"))
        assert "is not a value of arch" in message
        assert edit(2, marked(arch="moe")) == []
        project.write("taxonomy.py", "raise SystemExit")
        assert [diagnostic[:3] for diagnostic in edit(3, marked(arch="moe"))] == [("COV010", 0, 0)]
