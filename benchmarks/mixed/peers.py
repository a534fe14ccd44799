"""Run R, or the mixedlm package, on a file in another process with one thread."""

import json
import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ONE_THREAD = dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "RAYON_NUM_THREADS"], "1")


def fit_in_r(path: Path, family: str, formula: str, *, reml: bool = True) -> dict | None:
    """COMPOSES_R_REFERENCE may name another script with the arguments and output of reference.R."""
    script = os.environ.get("COMPOSES_R_REFERENCE", HERE / "reference.R")
    result = _run(["Rscript", script, path, family, formula, *["--ml"] * (not reml)])
    if result:
        clocks = [result["fit_seconds"], result.get("satterthwaite_seconds")]
        result["cpu_seconds"] = sum(clock["cpu"] for clock in clocks if clock)
    return result


def fit_in_mixedlm(python: str, path: Path, family: str, formula: str) -> dict | None:
    return _run([python, HERE / "with_mixedlm.py", path, family, formula])


def _run(command: list) -> dict | None:
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | ONE_THREAD)
    return json.loads(done.stdout) if done.returncode == 0 else None
