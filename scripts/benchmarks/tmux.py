"""What watching fifty quiet panes costs, and how soon a prompt is noticed.

Run: scripts/isolated .venv/bin/python scripts/benchmarks/tmux.py [SECONDS]
"""

import json
import random
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

SCREENS = Path(__file__).parents[2] / "tests" / "fixtures" / "screens"
PANES = 50
PROMPTS = 20
KINDS = {
    "idle agents": f"cat {SCREENS}/claude-code/idle-after-turn.txt; exec -a claude sleep 9999",
    "silent commands": "echo migrating; sleep 9999",
    "shells": "exec bash --norc",
}


class Bench:
    def __init__(self, folder, command):
        self.folder = folder
        self.env = {
            "HOME": str(folder),
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "LANG": "C.UTF-8",
            "SHELL": "/bin/bash",
        }
        self.socket = str(folder / "tmux")
        self.tmux("new-session", "-d", "-x", "100", "-y", "40", command)
        for _ in range(PANES - 1):
            self.tmux("new-window", "-d", command)
        self.server = psutil.Process(int(self.tmux("display", "-p", "#{pid}")))
        watch = [sys.executable, "-m", "heeler", "tmux", "--json", "--socket", self.socket]
        self.heeler = psutil.Popen(watch, env=self.env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.heeler.stderr.readline()

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self.socket, *arguments]
        return subprocess.check_output(command, env=self.env, cwd=self.folder, text=True).strip()

    def share_of_a_core(self, seconds):
        def used():
            return sum(self.heeler.cpu_times()[:4]) + sum(self.server.cpu_times()[:2])

        time.sleep(10)
        before = used()
        time.sleep(seconds)
        return (used() - before) / seconds

    def time_to_notice(self):
        mark = self.folder / "asked"
        command = f"sleep {random.uniform(3, 4):.2f}; touch {mark}; printf 'Go on? [y/N] '; read"
        pane = self.tmux("new-window", "-dP", "-F", "#{pane_id}", command)
        for row in map(json.loads, self.heeler.stdout):
            if (row["pane"], row["status"]) == (pane, "BLOCKED"):
                return time.time() - mark.stat().st_mtime
        raise SystemExit(self.heeler.stderr.read())

    def close(self):
        self.heeler.terminate()
        self.heeler.wait()
        self.tmux("kill-server")


def main(seconds):
    print(f"{PANES} panes of 100x40. CPU time of heeler, its tmux clients and the tmux server over {seconds:g} s:")
    for kind, command in KINDS.items():
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(Path(folder), command)
            try:
                print(f"  {kind:<16}{bench.share_of_a_core(seconds):.1%} of a core", flush=True)
                if kind == "shells":
                    waits = [bench.time_to_notice() for _ in range(PROMPTS)]
            finally:
                bench.close()
    print(f"From a y/n prompt in one more pane to its BLOCKED row, {PROMPTS} times:")
    print(f"  median {statistics.median(waits):.2f} s, worst {max(waits):.2f} s")


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 60.0)
