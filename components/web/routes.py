"""Routes beside Dash's own. Uploads are streamed to disk: `dcc.Upload` would hold five times the file in memory."""

import re
import shutil
from datetime import datetime
from urllib.parse import quote, unquote

import flask

from sojourn.engine.base.errors import InputError, explain, is_disk_full
from sojourn.engine.base.files import require_free
from sojourn.engine.cohort.limits import MAX_BYTES, TOO_LARGE
from sojourn.engine.workspace import archive
from sojourn.engine.workspace.records import StoredCohort, Upload
from sojourn.engine.workspace.store import SOURCE

from ..shared import visitor

routes = flask.Blueprint("sojourn", __name__)


@routes.errorhandler(InputError)
@routes.errorhandler(OSError)
def refuse(error: Exception) -> tuple[dict[str, str], int]:
    return {"error": explain(error)}, 507 if is_disk_full(error) else 400


@routes.get("/health")
def health() -> dict[str, str]:
    return {"status": "ok"}


def _require_room(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(TOO_LARGE)
    visitor.workspace().drop_old_uploads()
    visitor.workspace().require_room(size)


@routes.get("/room/<int:size>")
def room(size: int) -> dict[str, str]:
    """Asked before an upload. The web server first keeps a copy of its own, and hangs up if that does not fit."""
    try:
        _require_room(size)
        require_free(visitor.workspace().path, 2 * size)
    except (InputError, OSError) as error:
        return {"error": explain(error)}
    return {}


@routes.put("/upload")
def upload() -> tuple[dict[str, str], int]:
    """The body is the file. Its name comes in a header, because it may name a patient and addresses get logged."""
    request = flask.request
    _require_room(request.content_length or 0)
    manifest = Upload(name=unquote(request.headers.get("X-File-Name", "")).strip()[:200] or "Cohort")
    with visitor.workspace().adding(manifest) as folder, (folder / SOURCE).open("wb") as file:
        shutil.copyfileobj(request.stream, file)
    return {"id": manifest.id}, 201


@routes.get("/export")
def export() -> flask.Response:
    """One cohort with its fits, or the whole workspace."""
    workspace, cohort = visitor.workspace(), flask.request.args.get("cohort")
    try:
        if not (things := archive.to_export(workspace, cohort)):
            raise InputError("There is nothing to export.")
    except InputError as error:
        return flask.Response(explain(error), 404, mimetype="text/plain")
    what = workspace.get(StoredCohort, cohort).name[:60] if cohort else "everything"
    name = re.sub(r"\W+", "-", f"sojourn {what} {datetime.now():%Y-%m-%d %H%M}")
    saved_as = {"Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}.zip"}
    return flask.Response(archive.export(workspace, things), headers=saved_as, mimetype="application/zip")
