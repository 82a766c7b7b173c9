"""The line to Opscope: JSON messages on a socket, and tensors as files of raw bytes."""

from __future__ import annotations

import json
import socket
from pathlib import Path
from typing import Any


class Link:
    """Opscope speaks first, with its `request`."""

    def __init__(self, connection: socket.socket) -> None:
        self._stream = connection.makefile("rw", encoding="utf-8")
        self.request = self.receive()
        self.folder = Path(self.request["folder"])

    def send(self, kind: str, **fields: Any) -> None:
        self._stream.write(json.dumps({"type": kind, **fields}) + "\n")
        self._stream.flush()

    def receive(self) -> dict[str, Any]:
        if not (line := self._stream.readline()):
            raise SystemExit("Opscope has ended")
        message: dict[str, Any] = json.loads(line)
        return message
