"""The page's requests. They are private to it, and may change with it."""

import json
import shutil
from collections.abc import Awaitable, Callable
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, TypeVar

import msgspec
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from .._align.models import STACK_ALIGNMENTS
from .._core.errors import FuselabError
from .._core.options import OptionValue
from .._io.find import FRAME_SUFFIXES, frame_files
from .._io.formats import video
from .._retouch.record import Points, Radius, Softness, Stroke
from .._stack.methods import STACK_METHODS
from .._stack.settings import StackSettings
from .layers import NoSuchLayerError
from .session import Session
from .wording import for_the_page

_MOST_BODY = 2**20
_SPARE_DISK = 2**30  # uploads must leave this much free
Body = TypeVar("Body")


class _Nothing(msgspec.Struct):
    pass


class _Open(msgspec.Struct):
    align: str


class _Layer(msgspec.Struct):
    layer: str


class _Stroke(_Layer):
    radius: Radius
    softness: Softness
    points: Points


class _Restack(msgspec.Struct):
    method: str
    options: dict[str, OptionValue]


class _Point(msgspec.Struct):
    x: float
    y: float


class _Export(msgspec.Struct, rename="camel"):
    kind: Literal["tif", "png", "jpg", "rocking", "stereo"]
    far_first: bool = False
    overwrite: bool = False


def make_app(session: Session, token: str, uploads: Path) -> Starlette:
    def action(name: str, form: type[Body], act: Callable[[Body], dict[str, Any] | None]) -> Route:
        """A POST, whose answer is what ``act`` returns and the state that follows."""

        def respond(body: bytes) -> Response:
            answer = act(msgspec.json.decode(body, type=form)) or {}
            return _json(answer | {"state": session.describe()})

        async def endpoint(request: Request) -> Response:
            if int(request.headers.get("content-length", _MOST_BODY)) >= _MOST_BODY:
                raise FuselabError("the request is too long")
            return await run_in_threadpool(respond, await request.body())

        return Route(f"/api/{name}", endpoint, methods=["POST"])

    def open_uploads(body: _Open) -> None:
        if not any(uploads.iterdir()):
            raise FuselabError("none of those files is an image or a video")
        session.open(frame_files(uploads), body.align)

    def clear_uploads(_: _Nothing) -> None:
        session.require_empty()
        for file in uploads.iterdir():
            file.unlink()

    async def upload(request: Request) -> Response:
        session.require_empty()
        await _receive(request, uploads)
        return _json({})

    def stroke(body: _Stroke) -> None:
        source = session.layers.source(body.layer)
        session.layers.canvas.add(Stroke(source, body.radius, body.softness, body.points))

    def rebase(body: _Layer) -> None:
        if not isinstance(result := session.layers.source(body.layer), StackSettings):
            raise FuselabError("only a result can lie beneath the strokes")
        session.layers.canvas.rebase(result)

    def export(body: _Export) -> dict[str, Any]:
        if session.would_replace(body.kind) and not body.overwrite:
            return {"exists": True}
        path = session.export(body.kind, far_first=body.far_first, overwrite=body.overwrite)
        return {"saved": str(path.absolute())}

    def download(request: Request) -> Response:
        path = session.exported.get(request.path_params["kind"])
        if path is None or not path.is_file():
            raise NoSuchLayerError("nothing like that was exported")
        return FileResponse(path, filename=path.name.encode(errors="replace").decode())

    def tile(request: Request) -> Response:
        return Response(session.layers.tile(**request.path_params), media_type="image/png")

    routes = [
        Route("/api/state", lambda _: _json({"state": session.describe()})),
        Route("/api/choices", lambda _: _json(_choices(session))),
        Route("/api/tiles/{layer}/{level:int}/{column:int}/{row:int}", tile),
        Route("/api/exports/{kind}", download),
        Route("/api/uploads/{name}", upload, methods=["PUT"]),
        action("clear", _Nothing, clear_uploads),
        action("open", _Open, open_uploads),
        action("sharpest", _Point, lambda at: {"layer": session.layers.sharpest(at.x, at.y)}),
        action("stroke", _Stroke, stroke),
        action("undo", _Nothing, lambda _: session.layers.canvas.undo()),
        action("redo", _Nothing, lambda _: session.layers.canvas.redo()),
        action("rebase", _Layer, rebase),
        action("restack", _Restack, lambda body: session.restack(body.method, body.options)),
        action("export", _Export, export),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("page"), html=True)),
    ]
    faults = FuselabError, msgspec.DecodeError, OSError, ClientDisconnect
    handlers: dict[Any, Callable[[Request, Exception], Awaitable[Response]]]
    handlers = dict.fromkeys(faults, _refuse)
    return Starlette(routes=[Mount(f"/{token}", routes=routes)], exception_handlers=handlers)


def _choices(session: Session) -> dict[str, Any]:
    """Each method's options as a JSON schema, from which the page makes its form."""
    methods = {
        name: {"summary": method.summary, "options": schema["properties"]}
        for name, method in STACK_METHODS.items()
        for schema in [msgspec.json.schema(method.options)["$defs"][method.options.__name__]]
    }
    return {
        "methods": methods,
        "alignments": STACK_ALIGNMENTS,
        "align": session.settings.align,
        "suffixes": [*FRAME_SUFFIXES, *video.SUFFIXES],
    }


async def _receive(request: Request, folder: Path) -> None:
    name = request.path_params["name"]
    if PureWindowsPath(name).name != name or name.startswith(".") or "\0" in name:
        raise FuselabError(f"{name}: is not a plain file name")
    if (folder / name).exists():
        raise FuselabError(f"{name}: two files have this name", "rename one")
    room = shutil.disk_usage(folder).free - _SPARE_DISK
    if int(request.headers.get("content-length", room)) >= room:
        raise FuselabError(
            f"{name}: there is no room for a copy", "name the frames on the command line"
        )
    with (folder / name).open("xb") as file:
        async for chunk in request.stream():
            file.write(chunk)


async def _refuse(_: Request, error: Exception) -> Response:
    return _json(
        {"error": for_the_page(error)}, 404 if isinstance(error, NoSuchLayerError) else 400
    )


def _json(content: object, status: int = 200) -> Response:
    """With escapes, since a file name may hold bytes that are not text."""
    return Response(json.dumps(content), status, media_type="application/json")
