import shutil
import sys
from pathlib import Path

from conftest import ROOT, program
from test_irace import stock, winner_of


def test_a_wheel_holds_all_that_a_scenario_and_a_report_need(tmp_path, monkeypatch):
    left_out = shutil.ignore_patterns(".*", "results", "build", "*.egg-info", "__pycache__")
    shutil.copytree(ROOT, "source", symlinks=True, ignore=left_out)
    built = program(sys.executable, "-m", "build", "--no-isolation", "source", "--outdir", "dist")
    assert built.returncode == 0, built.stderr
    shutil.unpack_archive(next(Path("dist").glob("*.whl")), "installed", "zip")
    shutil.rmtree("source")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "installed"))
    code = "import irace_bridge as b; print(b.__file__, b.scenario(1, budget=700, out='here'))"
    origin, scenario = program(sys.executable, "-c", code).stdout.split()
    assert Path(origin).is_relative_to(tmp_path / "installed")
    assert winner_of(stock(scenario)).c1 <= 0.35
    assert Path("installed/irace_bridge/analysis/reports/page.html").exists()
