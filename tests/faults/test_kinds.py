"""A worker killed in each kind of job."""

import ast
import json

import pytest

from tests.support.site import ROOT, Site


def handlers():
    """Every public function that takes an `Attempt` first."""
    for app in ("composes_web", "judgments", "modeling", "evaluation"):
        for path in (ROOT / app).rglob("*.py"):
            module = ".".join(path.relative_to(ROOT).with_suffix("").parts)
            text = path.read_text()
            for node in ast.parse(text).body if "Attempt" in text else ():
                public = isinstance(node, ast.FunctionDef) and not node.name.startswith("_")
                if public and node.args.args and "Attempt" in ast.unparse(node.args.args[0]):
                    yield f"{module}.{node.name}"


def test_each_kind_of_job_killed_twice_ends_as_if_it_never_was(tmp_path, shared_data, encoder_available):
    site = Site(tmp_path, COMPOSES_DATASETS=str(shared_data / "judgments"), TOKENIZERS_PARALLELISM="false")

    done = site.run("shell", "--no-imports", "-c", "from tests.faults import kinds; kinds.main()")

    said = json.loads((tmp_path / "outcomes.json").read_text())
    assert set(said["killed"]) == set(handlers()), "Give each kind of job a line in tests/faults/kinds.py"
    assert "Traceback" not in done.stderr
    assert said["troubled"] == {
        name: pytest.approx(value, rel=1e-4, abs=1e-6) if isinstance(value, float) else value
        for name, value in said["calm"].items()
    }
