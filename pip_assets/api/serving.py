"""Runs the API until it is interrupted."""

import os
import socket

import uvicorn

from pip_assets.api.app import application
from pip_assets.api.catalog import Catalog
from pip_assets.model.errors import UsageError

MOST_CONNECTIONS = 200


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if (error.errno or 0) > 0 else "the host is unknown"  # type: ignore[arg-type]
        raise UsageError(
            f"Port {port} on {host} cannot be used ({cause}). Name another with --port or --host."
        ) from None


def server(catalog: Catalog) -> uvicorn.Server:
    """Its `run` takes the socket from `listen`."""
    config = uvicorn.Config(
        application(catalog),
        http="h11",  # It bounds the size of a request's head.
        ws="none",
        log_level="warning",
        server_header=False,
        limit_concurrency=MOST_CONNECTIONS,
        timeout_graceful_shutdown=5,
    )
    return uvicorn.Server(config)
