from typer.testing import CliRunner

from ilp.cli import application


def test_convert_sums_up_its_losses_or_lists_them(tmp_path):
    (tmp_path / "a.txt").write_text("<who><first>Ada</first> <last>Park</last></who> talks")

    def convert(out, *options):
        arguments = ["convert", str(tmp_path / "a.txt"), "--out", str(tmp_path / out), *options]
        result = CliRunner().invoke(application(), arguments)
        assert result.exit_code == 0
        return result.output

    assert "nothing lost" in convert("brat", "--to", "brat")
    assert "annotation 2 a.txt first 'Ada'" in " ".join(convert("1", "--to", "conll").split())
    assert "last 'Park' at 4-8 is lost" in convert("2", "--to", "conll", "--details")
