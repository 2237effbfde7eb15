"""The README's first screen shows what the demo really prints."""

import re
from pathlib import Path

from typer.testing import CliRunner

from ilp.cli import application

README = (Path(__file__).parents[1] / "README.md").read_text("utf-8")


def test_the_demo_prints_the_document_and_the_rule_of_the_first_screen(tmp_path):
    printed = CliRunner().invoke(application(), ["demo", str(tmp_path / "demo")]).stdout
    document, rule = re.findall(r"```(?:prolog)?\n(.*?)```", README, re.DOTALL)[:2]
    assert document in printed
    assert rule in printed
