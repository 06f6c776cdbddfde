"""The review page, served to this machine alone."""

import io
import mimetypes
import secrets
import socket
import threading
from pathlib import Path
from typing import Any

import dpm
from bridge.review.edits import apply_edit
from bridge.review.exports import Export, save_models
from bridge.review.session import Review
from bridge.review.views import Views
from dpm.io import reading, thumbnail

try:
    import flask
    import waitress
    from werkzeug.exceptions import HTTPException
except ImportError as error:
    raise dpm.InputError('the page needs Flask: pip install ".[review]" in a clone') from error

HOST = "127.0.0.1"
_PAGE = Path(__file__).with_name("page")
_SIDES = 400, 1024, 2048, 8192
_DECODERS = 3  # at once, which bounds the memory that a gallery of large photos takes
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_GONE = (
    "This address is out of date. Your work is saved: open the one that dpm review printed last."
)
_STALE = "That was not saved, because the review was changed in another tab. Here is how it stands."


class ReviewServer:
    """Serves a review of image files at `url`, whose path is a secret made for this run.

    Args:
        out: The folder that exports go into.
        port: 0 takes any free one.
    """

    def __init__(self, review: Review, out: Path, port: int = 0) -> None:
        self._review, self._out, self._views = review, out, Views(review)
        self._token = secrets.token_urlsafe(24)
        self._revision = 0
        self._lock, self._exporting = threading.Lock(), threading.Lock()
        self._decoding = threading.Semaphore(_DECODERS)
        self.app = self._build_app()
        try:
            # Waitress's own socket would share a busy port on Windows.
            sockets = [socket.create_server((HOST, port))]
        except OSError as error:
            raise dpm.InputError(f"cannot listen on port {port}: {error.strerror}") from error
        self._server = waitress.create_server(
            self.app, sockets=sockets, threads=24, max_request_body_size=1 << 21
        )
        self.url = f"http://{HOST}:{self._server.effective_port}/{self._token}/"

    def run(self) -> None:
        """Serve until Ctrl-C."""
        try:
            self._server.run()
        finally:
            self.close()

    def close(self) -> None:
        self._server.close()
        self._server.task_dispatcher.shutdown()

    def _build_app(self) -> flask.Flask:
        for suffix, kind in ("js", "javascript"), ("css", "css"), ("html", "html"):
            mimetypes.add_type(f"text/{kind}", f".{suffix}")  # Windows's registry may say otherwise
        root = f"/{self._token}"
        app = flask.Flask(__name__, f"{root}/static", _PAGE)
        app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
        app.add_url_rule(f"{root}/", "page", lambda: app.send_static_file("index.html"))
        app.add_url_rule(f"{root}/state", view_func=self._state)
        app.add_url_rule(f"{root}/images/<int:index>/<int:side>", view_func=self._image)
        app.add_url_rule(f"{root}/edit", view_func=self._edit, methods=["POST"])
        app.add_url_rule(f"{root}/export", view_func=self._export, methods=["POST"])
        app.before_request(self._check_token)
        app.after_request(_protect)
        app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
        app.register_error_handler(dpm.InputError, lambda e: ({"error": str(e)}, 400))
        app.register_error_handler(OSError, lambda e: ({"error": f"Not written: {e}"}, 500))
        return app

    def _check_token(self) -> tuple[str, int] | None:
        given = flask.request.path.split("/")[1]
        if secrets.compare_digest(given.encode(), self._token.encode()):
            return None
        return _GONE, 403

    def _state(self) -> dict[str, Any]:
        with self._lock:
            self._review.questions.admit_ready()
            return self._describe()

    def _describe(self) -> dict[str, Any]:
        view, which = (flask.request.args.get(name, "") for name in ("view", "which"))
        page = flask.request.args.get("rest", 0, int)
        return self._views.state(view or "ask", which, page) | {"revision": self._revision}

    def _edit(self) -> dict[str, Any]:
        body = flask.request.get_json()
        with self._lock:
            with reading("Not saved"):
                # A repeated request, or a second tab, must not act on what nobody has seen.
                if body["revision"] != self._revision:
                    flask.abort(409, _STALE)
                outcome = apply_edit(self._review, body, self._views.names)
            self._revision += 1
            return self._describe() | outcome

    def _export(self) -> dict[str, str]:
        with reading("Not exported"):
            format = str(flask.request.get_json()["format"])
        review = self._review
        with self._exporting:
            if format == "model":
                models = review.teacher.fit_all(review.annotations, review.labels)
                return {"message": save_models(models, self._out)}
            export = Export.of(review.photos, review.annotations, review.labels)
            return {"message": export.write_into(self._out, format)}

    def _image(self, index: int, side: int) -> flask.Response:
        if index >= len(self._review.images) or side not in _SIDES:
            flask.abort(404)
        # Browsers turn and tone some files in their own way, so they only get decoded pixels.
        buffer = io.BytesIO()
        try:
            with self._decoding:
                path = self._review.photos.fingerprint(index).path
                thumbnail(path, side).save(buffer, "JPEG", quality=92)
        except dpm.InputError as error:
            with self._lock:
                self._review.questions.drop(index, str(error))
            raise
        cache = {"Cache-Control": "private, max-age=3600"}
        return flask.Response(buffer.getvalue(), mimetype="image/jpeg", headers=cache)


def _protect(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
