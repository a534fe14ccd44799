"""Link into a site-packages folder the libraries that the COMPOSES installed there requires, and theirs."""

import sys
from importlib.metadata import Distribution, distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement

target = Path(sys.argv[1])
seen: set[tuple[str, str]] = set()


def lend_to(needy: Distribution, extra: str = "") -> None:
    for requirement in map(Requirement, needy.requires or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": extra}):
            continue
        library = distribution(requirement.name)
        for wanted in ["", *requirement.extras]:
            if (library.name, wanted) not in seen:
                seen.add((library.name, wanted))
                lend_to(library, wanted)


lend_to(next(iter(distributions(name="composes", path=[str(target)]))))
for library in map(distribution, {name for name, _ in seen}):
    for top in {file.parts[0] for file in library.files or []} - {"..", "__pycache__"}:
        if not (target / top).exists():
            (target / top).symlink_to(str(library.locate_file(top)))
