"""The README shows what the demo really prints."""

import re
from pathlib import Path

from typer.testing import CliRunner

from ilp.cli import application

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def test_the_demo_prints_the_document_and_the_rule_of_the_readme(tmp_path):
    printed = CliRunner().invoke(application(), ["demo", str(tmp_path / "demo")]).stdout
    section = README.partition("## Rules for text")[2]
    document, rule = re.findall(r"```(?:prolog)?\n(.*?)```", section, re.DOTALL)[:2]
    assert document in printed
    assert rule in printed
