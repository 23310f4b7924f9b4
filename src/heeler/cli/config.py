import json
import os
from typing import Annotated

import typer

from heeler.cli.shared import AsJson, complain
from heeler.config import fleet, layers
from heeler.config.options import OPTIONS
from heeler.sources.surroundings import project_file
from heeler.views import settings as view


def command(
    as_json: AsJson = False,
    template: Annotated[bool, typer.Option("--template", help="Print a commented config.toml.")] = False,
) -> None:
    """Show each setting as it holds in this folder, and where it came from."""
    if template:
        print(view.template())
        return
    config = layers.load()
    path = project_file(os.getcwd())
    project, faults = layers.from_project(path) if path else ({}, [])
    for fault in faults:
        complain(fault)
    settings = config.for_session({"project": project})
    for name in OPTIONS:
        value = view.shown(getattr(settings, name))
        origin = layers.config_path() if name in config.file else "default"
        if name == "fleet" and name in config.variables:
            origin = ", ".join(variable for variable in map(fleet.variable, fleet.KEYS) if os.environ.get(variable))
        elif name in config.variables:
            origin = f"HEELER_{name.upper()}"
        elif path and name in project and getattr(settings, name) == project[name]:
            origin = path
        if as_json:
            print(json.dumps({"name": name, "value": value, "from": origin}))
        else:
            print(f"{name + ' = ' + view.as_toml(value):<44} # {origin}")
