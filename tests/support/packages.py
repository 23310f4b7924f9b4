"""Installing heeler as a user does, with no network: from wheels that scripts/test has fetched."""

import os
import shutil
import subprocess

from tests.support.machine import ROOT, missing


def offline_settings():
    if "TEST_WHEELS" not in os.environ:
        missing("the dependencies' wheels are not at hand: scripts/test fetches them")
    wheels = os.environ["TEST_WHEELS"]
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": wheels,
        "PIP_CONFIG_FILE": os.devnull,
        "UV_OFFLINE": "1",
        "UV_FIND_LINKS": wheels,
    }


def copy_of_repository(destination):
    listed = subprocess.run(
        ["git", "ls-files", "-coz", "--exclude-standard"], cwd=ROOT, capture_output=True, text=True, check=True
    )
    for name in listed.stdout.split("\0"):
        if (ROOT / name).is_file():
            (destination / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, destination / name)
    return destination
