"""Limits on connections that uvicorn lacks: how many, how slow, and how long their headers."""

from __future__ import annotations

from asyncio import Transport
from time import monotonic

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

MAX_CONNECTIONS, MAX_HEADERS, MAX_PIPELINED = 400, 64 << 10, 32
# In seconds: a client's silence, its whole request or answer, and what is left after SIGTERM.
SILENCE, TRANSFER, LAST_CALL = 10.0, 60.0, 2.5

_FULL = (
    b"HTTP/1.1 503 Service Unavailable\r\nretry-after: 1\r\nconnection: close\r\n"
    b"content-type: application/json\r\ncontent-length: 34\r\n\r\n"
    b'{"detail": "too many connections"}'
)


class Connection(HttpToolsProtocol):
    def connection_made(self, transport: Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._heard = self._began = monotonic()
        self._header_bytes, self._is_in_body = 0, False
        self._watchdog = self.loop.call_later(1, self._watch)
        if len(self.connections) > MAX_CONNECTIONS:
            self._make_room()

    def connection_lost(self, exc: Exception | None) -> None:
        self._watchdog.cancel()
        super().connection_lost(exc)

    def _make_room(self) -> None:
        """The client that has been silent longest makes way, so that idlers lock nobody out."""
        others = (c for c in self.connections if isinstance(c, Connection) and c is not self)
        idle = [other for other in others if other._waits_for_client()]
        if idle:
            min(idle, key=lambda other: other._heard)._drop()
        else:
            self.transport.write(_FULL)
            self.transport.close()

    def _drop(self) -> None:
        self.connections.discard(self)
        self.transport.abort()

    def _waits_for_client(self) -> bool:
        cycle = self.cycle
        return bool(not cycle or cycle.more_body or cycle.response_started or self.pipeline)

    def _watch(self) -> None:
        now = monotonic()
        if not self._waits_for_client():
            self._heard = self._began = now
        elif now - self._heard > SILENCE or now - self._began > TRANSFER:
            self._drop()
        self._watchdog = self.loop.call_later(1, self._watch)

    def data_received(self, data: bytes | memoryview) -> None:
        if self._is_in_body:
            self._heard = monotonic()
        # What stays unparsed is a header or a trailer; a body's bytes are taken off again.
        self._header_bytes += len(data)
        super().data_received(bytes(data))
        if self._header_bytes > MAX_HEADERS:
            self._drop()

    def on_message_begin(self) -> None:
        if len(self.pipeline) >= MAX_PIPELINED:
            raise ValueError("too many requests at once")  # the parser makes a 400 of it
        super().on_message_begin()
        self._heard = self._began = monotonic()

    def on_headers_complete(self) -> None:
        self._is_in_body = True
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._header_bytes = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._header_bytes, self._is_in_body = 0, False
        super().on_message_complete()

    def resume_writing(self) -> None:
        self._heard = monotonic()
        super().resume_writing()

    def shutdown(self) -> None:
        super().shutdown()
        self.loop.call_later(LAST_CALL, self._drop)
