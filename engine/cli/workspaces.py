"""sojourn workspaces"""

from argparse import Namespace
from pathlib import Path

from ..base.errors import InputError
from ..base.files import remove_folder
from ..workspace.folder import DataFolder
from ..workspace.records import Job, StoredCohort
from .output import show, table
from .parser import Parser, Run


def workspaces(parser: Parser) -> Run:
    parser.add_argument("action", choices=("list", "delete"))
    parser.add_argument("name", nargs="?", metavar="WORKSPACE", help="the one to delete, as `list` names it")
    parser.add_argument("--data-dir", type=Path, metavar="DIR")
    return _run


def _run(arguments: Namespace) -> None:
    data = DataFolder.open(arguments.data_dir)
    workspaces = {workspace.path.name: workspace for workspace in data.workspaces()}
    if arguments.action == "delete":
        if arguments.name not in workspaces:
            raise InputError("Name the workspace to delete, as `sojourn workspaces list` shows it.")
        remove_folder(workspaces[arguments.name].path)
        show(arguments, {"deleted": arguments.name}, f"Deleted workspace {arguments.name}, for good.")
        return
    owner = data.workspace(data.installation.owner_key)
    rows = [
        {
            "workspace": name,
            "owner": workspace == owner,
            "cohorts": len(workspace.all(StoredCohort)),
            "fits": len(workspace.all(Job)),
            "bytes": workspace.size,
        }
        for name, workspace in workspaces.items()
    ]
    listing = (
        table([key.capitalize() for key in rows[0]], [list(row.values()) for row in rows]) if rows else "No workspaces."
    )
    show(arguments, {"workspaces": rows}, listing, f"The data folder is {data.path}.")
