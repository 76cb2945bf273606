"""Every example in the README and the manual runs, and every link leads somewhere."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)


def commands(page):
    """Serving is left to the browser tests, which need a free port."""
    lines = "\n".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if re.match("kmesn (?!serve)", line)]


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")))
    run = subprocess.run(
        [sys.executable, "example.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr


@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda p: p.name)
def test_commands_run(page, tmp_path, monkeypatch):
    from typer.testing import CliRunner

    from kmesn.cli import app

    monkeypatch.chdir(tmp_path)
    for line in commands(page):
        arguments = shlex.split(line.split(">")[0], comments=True)[1:]
        if "DIR" in arguments or "--sets" in arguments:
            folder = os.environ.get("KMESN_DATA") or pytest.skip("KMESN_DATA is not set")
            arguments = [folder if word == "DIR" else word for word in arguments]
        if arguments[0] == "reproduce":
            arguments.append("--quick")
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0 and result.stdout, (line, result.exception)


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t).replace(" ", "-") for t in titles], link
