"""The marking page's Flask application. It requires a loopback host, a secret path and the same origin."""

import secrets
from collections.abc import Callable
from typing import Any

import flask
import msgspec

from grader.errors import GraderError
from grader.gradebook.database.gradebook import DatabaseError
from grader.marking.documents import IMAGE_MIME_TYPES, DocumentRenderer, get_document_kind, get_suffix
from grader.marking.session import MarkingSession
from grader.marking.steps import StepRequest, handle_step
from grader.marking.views import get_marking_environment

# Content security policies.
_PAGE_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_DOCUMENT_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_SECURITY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}


def create_app(
    session: MarkingSession, renderer: DocumentRenderer, token: str, on_change: Callable[[], None]
) -> flask.Flask:
    """Create the application that serves `session`, and the documents of `renderer`, under `/token/`.

    `token` is the secret path segment. `on_change` is called after each request that has an action.
    """
    app = flask.Flask(__name__, static_url_path=f"/{token}/static")
    app.config["MAX_CONTENT_LENGTH"] = 2**22

    @app.before_request
    def authorize_request() -> None:
        request = flask.request
        request_token = request.path.lstrip("/").partition("/")[0]
        origin = request.host_url.removesuffix("/")
        is_same_origin = (
            request.host.partition(":")[0] in ("127.0.0.1", "localhost")  # prevents DNS rebinding
            and request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
            and request.headers.get("Origin", origin) == origin
        )
        has_valid_token = secrets.compare_digest(request_token.encode(errors="replace"), token.encode())
        if not (is_same_origin and has_valid_token):
            flask.abort(403, "Open the address that `grader mark` printed.")

    @app.after_request
    def add_security_headers(response: flask.Response) -> flask.Response:
        response.headers.setdefault("Content-Security-Policy", _PAGE_POLICY)
        response.headers.setdefault("Cache-Control", "no-store")
        response.headers.update(_SECURITY_HEADERS)
        return response

    @app.get(f"/{token}/")
    def get_index_page() -> str:
        template = get_marking_environment().get_template("index.html")
        return template.render(assignment_info=session.assignment_info)

    @app.post(f"/{token}/step")
    def post_step() -> tuple[Any, int]:
        if not flask.request.is_json:
            flask.abort(415)
        try:
            step = msgspec.json.decode(flask.request.data, type=StepRequest)
            view = handle_step(step, session, renderer)
        except msgspec.MsgspecError as error:
            return {"error": f"The request was not understood: {error}."}, 400
        except (GraderError, DatabaseError) as error:
            return {"error": str(error)}, 500
        if step.action:
            on_change()
        return view, 200

    @app.get(f"/{token}/page/<anonymous_id>/<digest>/<int:page_number>")
    def get_document_page(anonymous_id: str, digest: str, page_number: int) -> flask.Response:
        """Serve a page of the document `digest` as an image. `page_number` 0 downloads the original file."""
        submission = session.submissions.get(anonymous_id)
        document = submission.find_document(digest) if submission else None
        if document is None:
            flask.abort(404)
        suffix = get_suffix(document)
        content: bytes | None
        mime_type: str | None
        if page_number and get_document_kind(document) == "paged":
            content = renderer.render_page(digest, page_number)
            mime_type = "image/jpeg"
        else:
            content = renderer.read_file(digest)
            mime_type = IMAGE_MIME_TYPES.get(suffix) if page_number else None
        if not content:
            flask.abort(404)
        response = flask.Response(content, mimetype=mime_type or "application/octet-stream")
        response.headers["Content-Security-Policy"] = _DOCUMENT_POLICY
        response.headers["Cache-Control"] = "private, max-age=600"
        if not mime_type:
            if suffix in (".html", ".htm", ".svg"):
                suffix += ".txt"  # so that a browser does not run its scripts when it is opened from disk
            response.headers.set("Content-Disposition", "attachment", filename=f"{anonymous_id}{suffix}")
        return response

    return app
