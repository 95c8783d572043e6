"""Serving a session on this machine alone."""

import mimetypes
import secrets
import socket
import tempfile
from collections.abc import Callable
from pathlib import Path

import uvicorn

from .._core.errors import Advice, FuselabError
from .guard import Guard
from .routes import make_app
from .session import Session


def serve(session: Session, port: int, announce: Callable[[str], None]) -> None:
    """Until Ctrl-C. ``announce`` gets the page's address, once requests can be made to it."""
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    token = secrets.token_urlsafe(24)
    with tempfile.TemporaryDirectory(prefix="fuselab-", ignore_cleanup_errors=True) as folder:
        try:
            with _listening(port) as listener:
                port = listener.getsockname()[1]
                app = Guard(make_app(session, token, Path(folder)), token, port)
                config = uvicorn.Config(app, log_level="warning", lifespan="off", ws="none")
                announce(f"http://127.0.0.1:{port}/{token}/")
                uvicorn.Server(config).run([listener])
        finally:
            session.close()


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise FuselabError(
            f"port {port} is not free", "choose another", Advice("leave {port} out")
        ) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or short answers wait 40 ms
    return listener
