"""`heeler run` beside stallguard 0.1.0: start-up, and a million lines. Run it with .venv/bin/python."""

import argparse
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MILLION = "for n in range(1_000_000): print(f'step {n}: checked module_{n % 97}.py in {n % 13}ms')"


def measure(command, folder):
    """Seconds on the wall, seconds of CPU and peak MB, children included, and the traces' size in MB."""
    with tempfile.TemporaryDirectory(dir=folder) as project:
        environment = {"HOME": str(folder / "home"), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
        quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
        began = time.perf_counter()
        process = subprocess.Popen(command, cwd=project, env=environment, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            sys.exit(f"{command} exited with {process.returncode}")
        size = sum(path.stat().st_size for path in Path(project).rglob("*") if path.is_file())
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return wall, usage.ru_utime + usage.ru_stime, peak, size / 1e6


def compare(title, tools, command, rounds, folder):
    taken = {name: [] for name in tools}
    for _ in range(rounds):
        for name, prefix in tools.items():
            taken[name].append(measure([*prefix, *command], folder))
    print(f"\n{title} (median of {rounds}, taken in turn)")
    print(f"  {'':<28}{'wall s':>9}{'CPU s':>9}{'peak MB':>9}{'traces MB':>11}")
    for name, results in taken.items():
        wall, cpu, peak, size = map(statistics.median, zip(*results, strict=True))
        print(f"  {name:<28}{wall:>9.3f}{cpu:>9.3f}{peak:>9.0f}{size:>11.2f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="for the million lines; start-up takes ten times as many")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "home").mkdir()
        subprocess.run([sys.executable, "-m", "venv", folder / "peer"], check=True)
        subprocess.run([folder / "peer/bin/pip", "install", "--quiet", "stallguard==0.1.0"], check=True)
        heeler = Path(sys.executable).with_name("heeler")
        tools = {"stallguard": [folder / "peer/bin/stallguard", "run", "--"], "heeler": [heeler, "run", "--"]}
        exact = {"heeler --repeat-limit 15": [heeler, "run", "--repeat-limit", "15", "--"]}
        print(f"{platform.platform()}, {os.cpu_count()} cores, Python {platform.python_version()}")
        print("Each run has an empty folder and a scratch HOME. Output goes to /dev/null. Figures include the command.")
        for prefix in tools.values():
            measure([*prefix, "true"], folder)  # compiles the modules
        compare("Start-up: run -- true", tools, ["true"], rounds * 10, folder)
        compare("A million lines from seq", tools | exact, ["seq", "1000000"], rounds, folder)
        python = [sys.executable, "-u", "-c", MILLION]
        compare("A million log lines from python -u", {"no wrapper": []} | tools | exact, python, rounds, folder)


if __name__ == "__main__":
    main()
