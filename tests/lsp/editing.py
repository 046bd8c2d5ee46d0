"""An editor's side of the Language Server Protocol, with `ccp lsp` at the other end of a pipe."""

import json
import re
import subprocess
import sys
from itertools import count
from queue import Queue
from threading import Thread

PUBLISH = "textDocument/publishDiagnostics"


class Editor:
    def __init__(self, root, *flags, settings=None, before=""):
        self.root, self._ids, self._inbox = root, count(), Queue()
        program = f"{before}\nfrom ccp.cli import main\nmain()"
        self.server = subprocess.Popen(
            [sys.executable, "-c", program, "lsp", *flags],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        Thread(target=self._listen, daemon=True).start()
        self.capabilities = self.call(
            "initialize", rootUri=root.as_uri(), capabilities={}, initializationOptions=settings
        )["capabilities"]
        self.send("initialized")

    def _listen(self):
        while header := self.server.stdout.readline():
            if size := re.match(rb"Content-Length: (\d+)", header):
                while self.server.stdout.readline().strip():
                    pass
                self._inbox.put(json.loads(self.server.stdout.read(int(size[1]))))

    def send(self, method, head=(), **params):
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **dict(head)})
        self.server.stdin.write(f"Content-Length: {len(body)}\r\n\r\n{body}".encode())
        self.server.stdin.flush()

    def receive(self, wanted):
        while not wanted(message := self._inbox.get(timeout=30)):
            assert message.get("params", {}).get("type") != 1, message
        return message

    def call(self, method, **params):
        self.send(method, {"id": (number := next(self._ids))}, **params)
        return self.receive(lambda message: message.get("id") == number)["result"]

    def ask(self, method, **params):
        return self.call(f"textDocument/{method}", textDocument={"uri": self.uri}, **params)

    def open(self, text):
        """A ‸ marks the cursor."""
        self.uri, self.version = (self.root / f"my rules {next(self._ids)}.ccp").as_uri(), 1
        self.cursor, self.text = position(text.partition("‸")[0]), text.replace("‸", "")
        item = {"uri": self.uri, "languageId": "ccp", "version": 1, "text": self.text}
        self.send("textDocument/didOpen", textDocument=item)
        return self.diagnostics()

    def edit(self, span, text):
        self.text, self.version = applied(self.text, span, text), self.version + 1
        self.send(
            "textDocument/didChange",
            textDocument={"uri": self.uri, "version": self.version},
            contentChanges=[{"range": span, "text": text}],
        )
        return self.diagnostics()

    def diagnostics(self):
        def is_current(message):
            place = [message.get("params", {}).get(name) for name in ("uri", "version")]
            return message.get("method") == PUBLISH and place == [self.uri, self.version]

        return self.receive(is_current)["params"]["diagnostics"]

    def marked(self, diagnostics):
        return [re.search("«(.*)»", marked(self.text, d["range"]))[1] for d in diagnostics]

    def close(self):
        self.call("shutdown")
        self.send("exit")
        assert self.server.wait(30) == 0


def position(before):
    *above, last = before.split("\n")
    return {"line": len(above), "character": len(last.encode("utf-16-le")) // 2}


def offset(text, at):
    *above, line = text.split("\n")[: at["line"] + 1]
    start = line.encode("utf-16-le")[: 2 * at["character"]].decode("utf-16-le")
    return len("\n".join([*above, start]))


def applied(text, span, new):
    return text[: offset(text, span["start"])] + new + text[offset(text, span["end"]) :]


def marked(text, span):
    return applied(text, span, f"«{text[offset(text, span['start']) : offset(text, span['end'])]}»")
