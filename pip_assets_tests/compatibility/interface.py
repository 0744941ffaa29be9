"""Lists what programs can rely on: commands, flags, JSON keys, Dagster's names and Python's."""

import inspect

import typer

import pip_assets
from pip_assets import Workspace
from pip_assets.cli.main import app
from pip_assets_tests.support.command import command

OUTPUT = "XAB_2016_LSMS_CON_GPWG"
# In this order on the golden workspace, once `revision` holds a changed CPI table.
BEFORE_REVISION = [
    "run", "acquire", "validate", "inventory acquisition", "inventory validation", "inventory pip",
    "findings", "controls", "log", "estimates", "estimates --by area", f"explain {OUTPUT}", "store verify",
    "store gc", "store probe", "config check", "dataset ingest budget", "dataset validate budget",
    "dataset status", "questions list", "release check", "release test", "release list", "release promote",
    "what-if --auxiliary {root}/revision", "export " + OUTPUT + " --out {root}/out.csv",
    "report --out {root}/out.html",
]  # fmt: skip
AFTER_REVISION = ["plan", "run", "versions", "diff latest current", "release freeze"]
AFTER_REVISION += ["release export {root}/exported"]  # The stored release is not safe to pass on.


def commands(group=None, path=""):
    group = group or typer.main.get_command(app)
    for parameter in group.params:
        is_option = parameter.param_type_name == "option"
        names = [*parameter.opts, *parameter.secondary_opts] if is_option else [parameter.name]
        yield from (f"{path} {name}".strip() for name in names)
    for name, child in getattr(group, "commands", {}).items():
        yield f"{path} {name}".strip()
        yield from commands(child, f"{path} {name}")


def python_names():
    yield from pip_assets.__all__
    for name, method in inspect.getmembers(Workspace, inspect.isfunction):
        parameters = inspect.signature(method).parameters.values() if not name.startswith("_") else ()
        for place, each in enumerate(parameters):
            position = place if each.kind == each.POSITIONAL_OR_KEYWORD else "*"
            yield f"Workspace.{name} {position} {each.name}"


def dagster_names():
    from pip_assets.definitions import defs

    graph = defs.resolve_asset_graph()
    yield from (f"asset {key.to_user_string()}" for key in graph.get_all_asset_keys())
    yield from (f"check {key.to_user_string()}" for key in graph.asset_check_keys)
    yield from (f"job {job.name}" for job in defs.resolve_all_job_defs())
    yield from (f"op {node.name}" for node in defs.resolve_implicit_global_asset_job_def().nodes)
    yield from (f"sensor {sensor.name}" for sensor in defs.sensors)


def json_keys(root):
    revise_cpi(root, without="XAE")
    for line in BEFORE_REVISION:
        yield from _keys_of(root, line)
    revise_cpi(root)
    (root / "revision/cpi.csv").replace(root / "auxiliary/cpi.csv")
    new = "XAF_2013_IHS_V01_M_V01_A_GMD_GPWG"  # It was withheld as invalid, so the diff has one to add.
    assert command(root, "decide", new, "admit", "--reason", "Checked").status == 0
    settings = root / "pip-assets.yml"
    settings.write_text(settings.read_text("utf-8").replace("20220909", "20230328"), "utf-8")
    for line in AFTER_REVISION:
        yield from _keys_of(root, line)


def revise_cpi(root, country="XAB", factor=1.1, without=None):
    import pandas as pd

    table = pd.read_csv(root / "auxiliary/cpi.csv", dtype=str, keep_default_na=False)
    rows = table.code == country
    table.loc[rows, "cpi2017"] = (table.cpi2017[rows].astype(float) * factor).map(repr)
    (root / "revision").mkdir(exist_ok=True)
    table[table.code != without].to_csv(root / "revision/cpi.csv", index=False)


def _keys_of(root, line):
    ended = command(root, *(word.format(root=root) for word in line.split()), "--json")
    assert ended.status == 0, (line, ended.out[:2000], ended.err)
    yield from (f"{line}: {path}" for path in _paths(ended.json, ""))


def _paths(value, path):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            yield from _paths(inner, f"{path}.{key}")
    elif isinstance(value, list):
        for inner in value:
            yield from _paths(inner, path)
