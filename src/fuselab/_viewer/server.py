"""Serving a session on this machine alone."""

import mimetypes
import secrets
import signal
import socket
from collections.abc import Callable

import uvicorn

from .._core.errors import Advice, FuselabError
from .guard import Guard
from .routes import make_app
from .session import Session


def serve(session: Session, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. ``announce`` gets the page's address, once requests can be made to it."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    token = secrets.token_urlsafe(24)
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        app = Guard(make_app(session, token), token, port)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=5
        )
        server = uvicorn.Server(config)

        def stop(*_: object) -> None:
            server.should_exit = True

        # Closing the terminal then ends the viewer as tidily as Ctrl-C does.
        for ending in signal.Signals:
            if ending.name in ("SIGHUP", "SIGTERM", "SIGBREAK"):
                signal.signal(ending, stop)
        announce(f"http://127.0.0.1:{port}/{token}/")
        server.run([listener])


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise FuselabError(
            f"port {port} is not free", "choose another", Advice("leave {port} out")
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or short answers wait 40 ms
    return listener
