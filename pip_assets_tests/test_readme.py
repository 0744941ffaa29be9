import re
import shlex
import shutil
from pathlib import Path

from pip_assets_tests.support.command import command

REPOSITORY = Path(__file__).parents[1]
README = (REPOSITORY / "README.md").read_text("utf-8")


def test_the_tour_prints_what_it_shows_and_ends_in_a_second_promoted_release(tmp_path, monkeypatch):
    assert command(None, "demo", tmp_path / "demo").status == 0
    monkeypatch.chdir(tmp_path / "demo")
    printed, language = [], ""
    for line in README.partition("## A tour")[2].partition("\n## ")[0].splitlines():
        words = shlex.split(line.removeprefix("$ ")) if language and "`" not in line else [""]
        if line.startswith("```"):
            language = line.removeprefix("```")
        elif date := re.match(r'Set `release: "(\d+)"', line):
            settings = Path("pip-assets.yml")
            settings.write_text(settings.read_text("utf-8").replace("20260401", date[1]), "utf-8")
        elif words[0] == "pip-assets":
            ended = command(None, *words[1:])
            assert ended.status == 0, (line, ended)
            printed = ended.out.splitlines()
        elif words[0] == "cp":
            shutil.copy(*words[1:])
        elif language == "console":
            assert line in printed
    assert Path("releases/latest.txt").read_text() == "20260901_2017_TEST\n"


def test_every_link_in_the_manual_leads_somewhere():
    for page in (REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")):
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], page
