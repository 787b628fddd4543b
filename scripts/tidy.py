"""Run clang-tidy on each unit of a build, unless it passed before and nothing that it includes has changed.

A unit that only includes the files of a folder is not given to clang-tidy as it is, since several checks look at the
main file alone. The files are pasted into one, and each finding is traced back to its own file and line. They are
pasted last first, so a file that compiles only thanks to one before it in the build fails here.
"""

from __future__ import annotations

import argparse
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# Earlier versions also run every check over the system's headers, which takes four times as long.
CLANG_TIDY = os.environ.get("CLANG_TIDY", "clang-tidy-22")
SETTINGS = ROOT / ".clang-tidy"
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ganglion-tidy"


@dataclass
class Unit:
    sources: list[Path]
    command: list[str]  # the compiler and its options


@functools.cache
def builtin_headers(compiler: str) -> str:
    """For omp.h, which clang comes without."""
    return subprocess.check_output([compiler, "-print-file-name=include"], text=True).strip()


def read_unit(entry: dict[str, str], build: Path) -> Unit:
    """It has no sources if all its code is generated or someone else's."""
    file = Path(entry["file"]).resolve()
    sources = [file]
    if file.is_relative_to(build):
        names = re.findall(r'^#include "(.+\.cpp)"', file.read_text() if file.exists() else "", re.MULTILINE)
        sources = [(file.parent / name).resolve() for name in reversed(names)]
    # g++'s precompiled headers are left out, so that a unit has to include what it uses.
    command = re.sub(r""" -(include|o|c) ("[^"]*"|\S+)""", "", entry["command"])
    own = [source for source in sources if source.is_relative_to(ROOT) and not source.is_relative_to(build)]
    words = shlex.split(command)
    beside = [f"-iquote{source.parent}" for source in own[:1]]
    return Unit(own, [*words, *beside, "-idirafter", builtin_headers(words[0])])


def fingerprint(unit: Unit, pasted: Path, version: bytes) -> str:
    rule = subprocess.run([*unit.command, "-MM", pasted], capture_output=True, text=True, check=False).stdout
    headers = map(Path, shlex.split(rule.replace("\\\n", " "))[2:])
    digest = hashlib.sha256(version)
    for path in [Path(__file__), SETTINGS, pasted, *headers]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def traced_back(report: str, pasted: Path, origins: list[str]) -> str:
    report = re.sub(rf"{re.escape(str(pasted))}:(\d+)", lambda found: origins[int(found[1]) - 1], report)
    # Headers are reached through links in the build's folder.
    return re.sub(r"^/[^:\n]+(?=:\d)", lambda found: os.path.realpath(found[0]), report, flags=re.MULTILINE)


def passes(unit: Unit, version: bytes) -> bool:
    texts = {source: source.read_bytes().splitlines() for source in unit.sources}
    origins = [f"{source}:{number + 1}" for source, lines in texts.items() for number in range(len(lines))]
    with tempfile.TemporaryDirectory() as folder:
        pasted = Path(folder, "unit.cpp")
        pasted.write_bytes(b"".join(line + b"\n" for lines in texts.values() for line in lines))
        stamp = PASSED / fingerprint(unit, pasted, version)
        if stamp.exists():
            return True
        command = [CLANG_TIDY, "--quiet", f"--config-file={SETTINGS}", str(pasted), "--", *unit.command[1:]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(traced_back(done.stdout or done.stderr, pasted, origins), flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("paths", type=Path, nargs="*", default=[ROOT], help="only the units with a source in these")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    units = [read_unit(entry, build) for entry in json.loads((build / "compile_commands.json").read_text())]
    paths = [path.resolve() for path in arguments.paths]
    units = [unit for unit in units if any(source.is_relative_to(path) for source in unit.sources for path in paths)]
    # The longest first, so that no core is left alone with one at the end.
    units.sort(key=lambda unit: -sum(source.stat().st_size for source in unit.sources))
    version = subprocess.check_output([CLANG_TIDY, "--version"]).split(b"Host CPU")[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(lambda unit: passes(unit, version), units))
    print(f"clang-tidy: {results.count(False)} of {len(results)} units have findings")
    return int(not results or not all(results))


if __name__ == "__main__":
    sys.exit(main())
