"""A workspace that a test can edit, run and look into."""

import hashlib
import tempfile
from contextlib import contextmanager
from datetime import date
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from pytest import approx

from pip_assets.config.settings import Settings
from pip_assets.runs.plan import plan
from pip_assets.runs.run import run
from pip_assets.steps import STEPS, open_project
from pip_assets.store.artifacts import Listing
from pip_assets.store.store import Store
from pip_assets.surveys import settled
from pip_assets.surveys.outputs import current_outputs
from pip_assets.surveys.project import Project
from pip_assets.surveys.request import Request
from pip_assets.surveys.verify import verify
from pip_assets_tests.support.workspace_builder import WorkspaceBuilder

COL, COL_ID = "COL_2018_GEIH_V01_M_V01_A_GMD_GPWG", "COL_2018_GEIH_CON_GPWG"
COL_NEXT = "COL_2018_GEIH_V01_M_V02_A_GMD_GPWG"
COL_17, COL_17_ID = "COL_2017_GEIH_V01_M_V01_A_GMD_GPWG", "COL_2017_GEIH_CON_GPWG"
IDN, IDN_ID = "IDN_2018_SUSENAS_V01_M_V01_A_GMD_GPWG", "IDN_2018_SUSENAS_CON_GPWG"


def chain(survey_id, pip_id):
    return {f"clean:{survey_id}", *priced(pip_id)}


def intake(survey_id):
    return {f"acquire:{survey_id}", f"validate:{survey_id}"}


def priced(*pip_ids):
    return {f"metadata:{pip_id}" for pip_id in pip_ids} | deflated(*pip_ids)


def deflated(*pip_ids):
    return {f"{stage}:{pip_id}" for pip_id in pip_ids for stage in ("deflate", "estimates")}


def project_of(store):
    return Project(store.root, STEPS, Settings(store="."), [])


def keys(nodes):
    return {f"{node.stage}:{node.entity_id}" for node in nodes}


def ended(result, *ends):
    return keys(node for node in result.nodes if node.end in ends)


def built(result):
    return ended(result, "succeeded")


def reasons(nodes):
    return {f"{n.stage}:{n.entity_id}": {r.reason for r in n.reasons} for n in nodes if n.reasons}


def offered(store):
    """By pip_id: the survey, and the content hashes of its clean, metadata and deflated files."""
    return {
        pip_id: (
            output.survey.text,
            *(
                part and part.output_hash(pip_id)
                for part in (output.receipt, output.metadata, output.deflate)
            ),
        )
        for pip_id, output in current_outputs(store.read(), Listing(store.artifacts)).items()
    }


def build_afresh(root, today=None):
    """The result of a run into an empty store, and what that store then offers."""
    with tempfile.TemporaryDirectory() as folder:
        project = open_project(root).with_settings(store=folder)
        project.today = today or project.today
        return run(project, Request(workers=0)), offered(project.store)


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: hashlib.sha256(path.read_bytes()).hexdigest() for path in paths}


def damage(path, how):
    """`how` is deleted, resized or flipped. Flipping twice does not mend it."""
    data = path.read_bytes() if path.exists() else b""
    if how == "deleted" or not data:
        path.unlink(missing_ok=True)
    elif how == "resized":
        path.write_bytes(data[:44])
    else:
        middle = len(data) // 2
        path.write_bytes(data[:middle] + bytes([(data[middle] + 1) % 256]) + data[middle + 1 :])


class Pipeline(WorkspaceBuilder):
    today = date.today()

    @property
    def store(self):
        return Store(self.root / "store")

    @property
    def project(self):
        project = open_project(self.root)
        project.today = self.today
        return project

    def decide(self, *rows):
        (self.root / "decisions.csv").write_text(
            "\n".join(["survey_id,decision,reason,author,until", *rows, ""])
        )

    @contextmanager
    def unsettled(self):
        """Without this workspace's note of settled countries, which is then put back as it was."""
        path = self.root / settled.FILE
        saved = path.read_bytes() if path.exists() else b""
        path.unlink(missing_ok=True)
        yield
        if saved:
            path.write_bytes(saved)

    def plan_both_ways(self, **options):
        with self.unsettled():
            expected = self.plan(**options)
        assert self.plan(**options) == expected
        return expected

    def run(self, observer=None, **options):
        return run(self.project, Request(**{"workers": 0, **options}), observer)

    def plan(self, **options):
        return plan(self.project, Request(**options))

    def output(self, pip_id):
        return current_outputs(self.store.read())[pip_id]

    def path(self, pip_id, kind):
        """`kind` is raw, clean, metadata or deflate."""
        output = self.output(pip_id)
        files = {"raw": output.validation.facts.raw, "clean": output.clean_file}
        return self.store.path(files.get(kind) or getattr(output, kind).artifact)

    def assert_builds(self, expected, **options):
        """The plan and the run agree on these nodes, and nothing is then left to do."""
        planned, result = self.plan(**options), self.run(**options)
        assert result.failures == []
        assert keys(planned.nodes) == built(result) == set(expected)
        assert self.plan().nodes == []
        return result

    def assert_right_means(self):
        """Against the builder's own arithmetic."""
        for pip_id, output in current_outputs(self.store.read()).items():
            if output.deflate:
                table = pq.read_table(self.store.path(output.deflate.artifact))
                column = next((name for name in table.column_names if "ppp_2017" in name), None)
                if column:
                    mean = np.average(table[column], weights=table["weight"])
                    assert mean == approx(self.expected_mean_ppp(pip_id), rel=1e-9), pip_id

    def assert_as_fresh(self):
        assert offered(self.store) == build_afresh(self.root, self.today)[1]
        assert verify(self.project).passed
        self.assert_right_means()


def three_surveys(root):
    pipeline = Pipeline(root)
    for survey_id in (COL, COL_17, IDN):
        pipeline.add_survey(survey_id, urban_rural=survey_id == IDN)
    return pipeline
