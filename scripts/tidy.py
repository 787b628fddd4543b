"""Run clang-tidy on each source of a build, unless it passed before and nothing that it includes has changed."""

from __future__ import annotations

import hashlib
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PASSED = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ganglion-tidy"


def fingerprint(entry: dict[str, str], version: bytes) -> str:
    words = shlex.split(entry["command"])
    output = words.index("-o")
    del words[output : output + 2]
    rule = subprocess.check_output([*words, "-MM"], cwd=entry["directory"], text=True)
    sources = [Path(entry["directory"], name) for name in shlex.split(rule.replace("\\\n", " "))[1:]]
    digest = hashlib.sha256(version)
    for path in [*sorted(ROOT.glob("*/.clang-tidy")), ROOT / ".clang-tidy", *sources]:
        digest.update(path.read_bytes())
    return digest.hexdigest()


def passes(entry: dict[str, str], build: Path, version: bytes) -> bool:
    stamp = PASSED / fingerprint(entry, version)
    if stamp.exists():
        return True
    command = ["clang-tidy", "--quiet", "-p", str(build), entry["file"]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        print(done.stdout or done.stderr, flush=True)
        return False
    stamp.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    entries = json.loads((build / "compile_commands.json").read_text())
    entries = [entry for entry in entries if not Path(entry["file"]).resolve().is_relative_to(build)]
    version = subprocess.check_output(["clang-tidy", "--version"]).split(b"Host CPU")[0]
    PASSED.mkdir(parents=True, exist_ok=True)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(lambda entry: passes(entry, build, version), entries))
    print(f"clang-tidy: {results.count(False)} of {len(results)} files have findings")
    return int(not results or not all(results))


if __name__ == "__main__":
    sys.exit(main())
