"""Routes beside Dash's own. Uploads are streamed to disk: `dcc.Upload` would hold five times the file in memory."""

import shutil
import tempfile
from urllib.parse import unquote

import flask

from sojourn.engine.base.errors import InputError, explain
from sojourn.engine.base.files import UNFINISHED
from sojourn.engine.cohort.limits import MAX_BYTES, TOO_LARGE
from sojourn.engine.workspace import archive
from sojourn.engine.workspace.records import Upload
from sojourn.engine.workspace.store import SOURCE

from ..shared import visitor

routes = flask.Blueprint("sojourn", __name__)


@routes.get("/health")
def health() -> dict[str, str]:
    return {"status": "ok"}


@routes.put("/upload")
def upload() -> tuple[dict[str, str], int]:
    """The body is the file. Its name comes in a header, because it may name a patient and addresses get logged."""
    request, workspace = flask.request, visitor.workspace()
    try:
        if (request.content_length or 0) > MAX_BYTES:
            raise InputError(TOO_LARGE)
        workspace.drop_old_uploads()
        workspace.require_room(request.content_length or 0)
        manifest = Upload(name=unquote(request.headers.get("X-File-Name", "")).strip()[:200] or "Cohort")
        with workspace.adding(manifest) as folder, (folder / SOURCE).open("wb") as file:
            shutil.copyfileobj(request.stream, file)
    except (InputError, OSError) as error:
        return {"error": explain(error)}, 400
    return {"id": manifest.id}, 201


@routes.get("/export")
def export() -> flask.Response:
    """One cohort with its fits, or the whole workspace. The zip is built on the data folder's own disk."""
    workspace = visitor.workspace()
    if not workspace.holds_work:
        flask.abort(404)
    file = tempfile.TemporaryFile(dir=workspace.path, prefix=UNFINISHED)  # noqa: SIM115 (the response closes it)
    try:
        archive.export(workspace, file, flask.request.args.get("cohort"))
    except (InputError, OSError) as error:
        file.close()
        return flask.Response(explain(error), 404 if isinstance(error, InputError) else 507, mimetype="text/plain")
    file.seek(0)
    return flask.send_file(file, "application/zip", as_attachment=True, download_name="sojourn-export.zip")
