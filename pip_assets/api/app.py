"""The API over HTTP."""

import hashlib
import logging
from collections.abc import Callable
from importlib.metadata import version

import anyio
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from pip_assets.api.catalog import Catalog
from pip_assets.api.parameters import MOST_QUERY_BYTES, Parameters, Refusal
from pip_assets.api.routes import OF_RELEASE, Call, answer, no_route
from pip_assets.model.errors import PipAssetsError
from pip_assets.report.page import fill_page

PREFIX = "/pip/v1"
# A client asks again each time, as the default version can move, and the ETag spares it the reply.
_HEADERS = {"Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}


def application(catalog: Catalog) -> Starlette:
    # Requests take turns, so memory does not grow with the clients. Python's threads would be no faster.
    turns, code = anyio.CapacityLimiter(1), version("pip-assets")

    def reply(request: Request) -> Response:
        route = request.path_params["route"].lower()
        call, headers = Call(catalog, Parameters(request.query_params.multi_items())), dict(_HEADERS)
        if route in OF_RELEASE:
            made_of = repr((code, call.version.checksum, route, request.scope["query_string"]))
            headers["ETag"] = f'W/"{(tag := hashlib.sha256(made_of.encode()).hexdigest()[:32])}"'
            if tag in request.headers.get("If-None-Match", ""):
                return Response(status_code=304, headers=headers)
        body, content_type = answer(route, call)
        return Response(body, headers=headers, media_type=content_type)

    def page(request: Request) -> Response:
        call = Call(catalog, Parameters(()))
        text = fill_page(
            None,
            "api.html",
            styles=["api.css"],
            scripts=[],
            listing=call.listing,
            default=call.version,
            release=call.release,
            address=str(request.base_url).rstrip("/") + PREFIX,
        )
        return HTMLResponse(text, headers=_HEADERS)

    def route(path: str, respond: Callable[[Request], Response]) -> Route:
        async def endpoint(request: Request) -> Response:
            if (size := len(request.scope["query_string"])) > MOST_QUERY_BYTES:
                message = f"The query has {size:,} bytes, and may have {MOST_QUERY_BYTES:,}. Split it."
                raise Refusal("query", message, status=414)
            if request.path_params.get("route") == "health-check":  # It must not wait behind long requests.
                return respond(request)
            return await anyio.to_thread.run_sync(respond, request, limiter=turns)

        return Route(path, endpoint)

    return Starlette(
        routes=[
            *(route(path, page) for path in ("/", "/pip", PREFIX)),
            *(route(prefix + "/{route}", reply) for prefix in (PREFIX, "/api/v1")),
        ],
        middleware=[Middleware(GZipMiddleware, minimum_size=10_000, compresslevel=1)],
        exception_handlers=dict.fromkeys((Refusal, HTTPException, PipAssetsError, OSError, 500), _refused),
    )


async def _refused(request: Request, error: Exception) -> Response:
    """Every error is JSON of one shape, as the clients can show no other."""
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, HTTPException) and error.status_code == 405:
        refusal = Refusal("method", "The API only reads. Send a GET.", ["GET", "HEAD"], 405)
    elif isinstance(error, HTTPException):
        refusal = no_route("")
    else:
        logging.getLogger("pip_assets.api").error("%s", error)
        # Another error's words may hold a path of the server.
        is_ours = isinstance(error, PipAssetsError) and error.error_type == "damaged_release"
        refusal = Refusal("server", str(error) if is_ours else "The server's log says why.", status=500)
    return JSONResponse(refusal.body(), refusal.status, _HEADERS)
