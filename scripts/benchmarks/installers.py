"""Every way of installing: .venv/bin/python scripts/benchmarks/installers.py PYTHON...

A wheel built from the last commit, and a git URL of it, go through pip, pipx and uv with each interpreter named, in a
scratch HOME outside the checkout. Then `install`, `demo` and `run` must work. It needs the package index.
"""

import itertools
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from scratch import scratch_environment

ROOT = Path(__file__).resolve().parents[2]
TOOLS = Path(sys.executable).parent
PACKAGE_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith(("PIP_", "UV_", "SSL_CERT"))}
USES = (["install", "--claude"], ["demo"], ["run", "--", "echo", "hi"], ["--version"])


def steps(installer, python, requirement, home):
    if installer == "pip":
        installing = [[python, "-m", "venv", ".local"], [".local/bin/pip", "install", requirement]]
    else:
        tool = [TOOLS / "pipx"] if installer == "pipx" else [TOOLS / "uv", "tool"]
        installing = [[*tool, "install", "--python", python, requirement]]
    return installing + [[f"{home}/.local/bin/heeler", *use] for use in USES]


def fault(installer, python, requirement):
    with scratch_environment() as environment:
        environment |= PACKAGE_SETTINGS
        for step in steps(installer, python, requirement, environment["HOME"]):
            ran = subprocess.run(step, env=environment, cwd=environment["HOME"], capture_output=True, text=True)
            if ran.returncode:
                return f"FAILED {' '.join(map(str, step))}\n{ran.stderr[-1000:]}"
    return None


with tempfile.TemporaryDirectory() as clone:
    subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
    subprocess.run([TOOLS / "uv", "build", "--quiet", "--python", sys.executable, clone], check=True)
    sources = {"wheel": next(Path(clone, "dist").glob("*.whl")), "git": f"git+file://{clone}"}
    failed = False
    for python, installer, source in itertools.product(
        sys.argv[1:] or [sys.executable], ("pip", "pipx", "uv"), sources
    ):
        found = fault(installer, python, sources[source])
        print(python, installer, source, found or "ok", flush=True)
        failed = failed or bool(found)
sys.exit(failed)
