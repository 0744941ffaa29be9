"""The Datalibweb token: checks it, adds it to requests, and keeps it out of messages."""

import re
from urllib.parse import quote

from requests import PreparedRequest

from pip_assets.model.errors import TokenError

TOKEN_VARIABLE = "DATALIBWEB_TOKEN"
RENEW_TOKEN = f"Renew the token on the Datalibweb website, set {TOKEN_VARIABLE} to it, then run again"

# Shorter text turns up in file names and checksums by chance.
_DISTINCTIVE_LENGTH = 10


class BearerToken:
    def __init__(self, text: str | None) -> None:
        # Windows' `set` keeps quotes, and people paste the whole header.
        self._secret = re.sub(r"(?i)^bearer\s+", "", (text or "").strip().strip("\"'").strip())

    def check(self) -> None:
        if not self._secret:
            raise TokenError(
                f"Datalibweb needs a token, and {TOKEN_VARIABLE} is not set. "
                "Get one from the Datalibweb website, set the variable, then run again."
            )
        if not re.fullmatch(r"[!-~]+", self._secret):
            raise TokenError(
                f"{TOKEN_VARIABLE} holds a space, a line break or a character outside ASCII, which no "
                "token does. Copy the token again, on one line."
            )

    def __call__(self, request: PreparedRequest) -> PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._secret}"
        return request

    def hidden_in(self, text: str) -> str:
        """`text` without the token, which a server may echo."""
        for spelling in {self._secret, quote(self._secret), quote(self._secret, safe="")} - {""}:
            if len(self._secret) >= _DISTINCTIVE_LENGTH:
                text = text.replace(spelling, "[token]")
            else:
                text = re.sub(rf"(?<![\w.-]){re.escape(spelling)}(?![\w-])", "[token]", text)
        return text
