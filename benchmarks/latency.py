"""A relay on loopback that delays what passes through it, as a network would."""

import selectors
import socket
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing import Process


@contextmanager
def delayed(port: int, round_trip: float) -> Iterator[int]:
    """Yield the port of a relay to `port`."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        relay = Process(target=_relay, args=(listener, port, round_trip), daemon=True)
        relay.start()
        try:
            yield listener.getsockname()[1]
        finally:
            relay.kill()


def _relay(listener: socket.socket, port: int, round_trip: float) -> None:
    # `select` takes a finer time-out than `epoll`, which rounds up to a millisecond.
    events, queue = selectors.SelectSelector(), deque()
    events.register(listener, selectors.EVENT_READ)
    while True:
        for key, _ in events.select(max(0, queue[0][0] - time.monotonic()) if queue else None):
            if key.fileobj is listener:
                ends = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for end, other in (ends, ends[::-1]):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    events.register(end, selectors.EVENT_READ, other)
                continue
            data = b""
            with suppress(OSError):
                data = key.fileobj.recv(2**20)
            if not data:
                events.unregister(key.fileobj)
            queue.append((time.monotonic() + round_trip / 2, key.data, data))
        while queue and queue[0][0] <= time.monotonic():
            _, end, data = queue.popleft()
            with suppress(OSError):
                end.sendall(data) if data else end.shutdown(socket.SHUT_WR)
