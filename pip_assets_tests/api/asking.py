"""Asks the API, in this process or of a server."""

import io
import re
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import parse_qsl

import pandas as pd
import pytest

from pip_assets.api.parameters import Parameters, Refusal
from pip_assets.api.routes import Call, answer
from pip_assets_tests.defs.served import process

NAME, VERSION = "20220909_2017_TEST", "20220909_2017_01_02_TEST"
# Rural India in 1983, from Datt (1998), whose mean is 109.90 rupees.
DATT_PEOPLE = [0.92, 2.47, 5.11, 7.90, 9.69, 15.24, 13.64, 16.99, 10.00, 9.78, 3.96, 1.81, 2.49]
DATT_MEANS = [24.84, 35.80, 45.36, 55.10, 64.92, 77.08, 91.75, 110.64, 134.90, 167.76, 215.48, 261.66, 384.97]


def points(people=DATT_PEOPLE, means=DATT_MEANS):
    people = pd.Series(people)
    shares = {"cum_population": people.cumsum(), "cum_welfare": (people * means).cumsum()}
    return "&".join(f"{name}={','.join(map(str, own / own.iloc[-1]))}" for name, own in shares.items())


def body(catalog, request):
    route, _, query = request.partition("?")
    return answer(route, Call(catalog, Parameters(parse_qsl(query))))[0]


def frame(catalog, request):
    data = body(catalog, f"{request}{'&' if '?' in request else '?'}format=csv")
    return pd.read_csv(io.BytesIO(data), float_precision="round_trip")


def refusal(catalog, request):
    with pytest.raises(Refusal) as raised:
        body(catalog, request)
    return raised.value


@contextmanager
def served(*arguments, **options):
    """The command in a process of its own. It gives the address, such as http://127.0.0.1:8080."""
    command = [sys.executable, "-m", "pip_assets", "serve", *arguments, "--port", 0]
    with process(command, stdout=subprocess.PIPE, text=True, **options) as server:
        yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline())[0]
