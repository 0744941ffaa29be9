"""An S3 server on 127.0.0.1, and an environment that can reach no other."""

import os
import threading
from contextlib import contextmanager

import boto3
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

KEY, SECRET = "AKIAEXAMPLEKEY", "example/secret+value"

_MOTO = DomainDispatcherApplication(create_backend_app)  # It is slow to make, and holds no bucket itself.


class S3Server:
    """After `writes_left` more writes it refuses them, with a message that quotes the key.

    `on_conditional_put` is called at the next such request, with a function that stores its object. It may
    return a status to answer with.
    """

    def __init__(self):
        self.writes_left, self.written, self.client = None, [], None
        self.on_conditional_put = None

    def __call__(self, request, respond):
        if request["REQUEST_METHOD"] == "PUT":
            if self.writes_left is not None and len(self.written) >= self.writes_left:
                request["wsgi.input"].read(int(request.get("CONTENT_LENGTH") or 0))
                respond("403 Forbidden", [("Content-Type", "application/xml")])
                return [f"<Error><Code>AccessDenied</Code><Message>{KEY} may not</Message></Error>".encode()]
            self.written.append(request["PATH_INFO"])
            if self.on_conditional_put and "HTTP_IF_NONE_MATCH" in request:
                answer, self.on_conditional_put = self.on_conditional_put, None
                status = answer(lambda: list(_MOTO(request, lambda *_: None)))
                if status:
                    respond(status, [("Content-Length", "0"), ("Connection", "close")])
                    return []
        return _MOTO(request, respond)

    def objects(self, bucket):
        keys = (each["Key"] for each in self.client.list_objects_v2(Bucket=bucket).get("Contents", ()))
        return {key: self.client.get_object(Bucket=bucket, Key=key)["Body"].read() for key in keys}


@contextmanager
def serving_s3(monkeypatch):
    s3 = S3Server()
    server = make_server("127.0.0.1", 0, s3, threaded=True)
    for name in [name for name in os.environ if name.startswith(("AWS_", "FSSPEC_"))]:
        monkeypatch.delenv(name)
    for name, value in {
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }.items():
        monkeypatch.setenv(name, value)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        s3.client = boto3.Session().client("s3")
        yield s3
    finally:
        server.shutdown()
        thread.join()
        server.server_close()
