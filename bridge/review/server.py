"""The review page, served to this machine alone."""

import io
import math
import secrets
import threading
from pathlib import Path
from typing import Any

import numpy as np

import dpm
from bridge.review.exports import export_into
from bridge.review.log import VERDICTS
from bridge.review.session import Proposal, Review
from dpm.io.images import thumbnail
from dpm.io.naming import relative_names

try:
    import flask
    import waitress
    from werkzeug.exceptions import HTTPException
except ImportError as error:
    raise dpm.InputError("the page needs Flask: pip install 'submod-dpm[review]'") from error

HOST = "127.0.0.1"
_LONGEST_SIDE = 2048
_LATEST, _RECENT, _CURVE_POINTS = 16, 20, 200
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer:
    """Serves a review of image files at `url`, whose path is a secret made for this run.

    Args:
        out: the folder that exports go into.
        port: 0 takes any free one.
    """

    def __init__(self, review: Review, out: Path, port: int = 0) -> None:
        self._review, self._out = review, out
        self._paths = review.paths()
        self._names = relative_names(self._paths)
        self._token = secrets.token_urlsafe(24)
        self._lock = threading.Lock()
        self.app = self._build_app()
        try:
            self._server = waitress.create_server(
                self.app, host=HOST, port=port, threads=24, max_request_body_size=4096
            )
        except OSError as error:
            raise dpm.InputError(f"cannot listen on port {port}: {error.strerror}") from error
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
        root = f"/{self._token}"
        app = flask.Flask(__name__, f"{root}/static", Path(__file__).with_name("page"))
        app.config["TRUSTED_HOSTS"] = [HOST, "localhost"]
        app.add_url_rule(f"{root}/", "page", lambda: app.send_static_file("index.html"))
        app.add_url_rule(f"{root}/state", view_func=self._state)
        app.add_url_rule(f"{root}/images/<int:index>", view_func=self._image)
        app.add_url_rule(f"{root}/answer", view_func=self._answer, methods=["POST"])
        app.add_url_rule(f"{root}/export", view_func=self._export, methods=["POST"])
        app.before_request(self._check_token)
        app.after_request(_protect)
        app.register_error_handler(HTTPException, lambda e: ({"error": e.description}, e.code))
        app.register_error_handler(dpm.InputError, lambda e: ({"error": str(e)}, 400))
        app.register_error_handler(OSError, lambda e: ({"error": f"That failed: {e}"}, 500))
        return app

    def _check_token(self) -> None:
        if not secrets.compare_digest(
            flask.request.path.split("/")[1].encode(), self._token.encode()
        ):
            flask.abort(403, "Open the address that dpm review printed.")

    def _state(self) -> dict[str, Any]:
        with self._lock:
            return self._describe()

    def _answer(self) -> dict[str, Any]:
        word, identity = _field("answer"), _field("id")
        if word not in ("undo", *VERDICTS):
            raise dpm.InputError("the answer must be yes, no, skip or undo")
        with self._lock:
            proposal = self._review.ask(wait=False)
            # A repeated request, or a second tab, must not answer a box that nobody has seen.
            if identity == self._identity(proposal):
                if word == "undo":
                    self._review.undo()
                elif proposal:
                    self._review.tell(proposal, VERDICTS[word])
            return self._describe()

    def _export(self) -> dict[str, str]:
        with self._lock:
            dataset, unmarked = self._review.dataset(wait=False), self._review.unmarked()
        return {"message": export_into(self._out, dataset, str(_field("format")), unmarked)}

    def _image(self, index: int) -> flask.Response:
        if index >= len(self._paths):
            flask.abort(404)
        # Browsers turn and tone some files in their own way, so they only get decoded pixels.
        buffer = io.BytesIO()
        thumbnail(self._paths[index], _LONGEST_SIDE).save(buffer, "JPEG", quality=92)
        cache = {"Cache-Control": "private, max-age=600"}
        return flask.Response(buffer.getvalue(), mimetype="image/jpeg", headers=cache)

    def _identity(self, proposal: Proposal | None) -> str | None:
        if proposal is None:
            return None
        return f"{len(self._review.answers)} {proposal.index} {proposal.xyxy.tolist()}"

    def _box(self, proposal: Proposal) -> dict[str, Any]:
        return {
            "image": proposal.index,
            "name": self._names[proposal.index],
            "size": proposal.size,
            "xyxy": proposal.xyxy.tolist(),
        }

    def _describe(self) -> dict[str, Any]:
        review = self._review
        proposal, answers = review.ask(wait=False), review.answers
        yes = [answer.accepted is True for answer in answers]
        found = np.cumsum([0, *yes])
        marks = np.unique(np.linspace(0, len(answers), _CURVE_POINTS).astype(int))
        return {
            **review.progress()._asdict(),
            "label": review.label,
            "budget": review.budget,
            "failures": list(review.failures.values()),
            "curve": np.stack([marks, found[marks]], axis=1).tolist(),
            "recent": yes[-_RECENT:],
            "latest": [self._box(answers[i].proposal) for i in np.flatnonzero(yes)[::-1][:_LATEST]],
            "question": proposal
            and {
                **self._box(proposal),
                "id": self._identity(proposal),
                "probability": None if math.isnan(proposal.probability) else proposal.probability,
                "accepted": review.accepted(proposal.index).tolist(),
            },
        }


def _field(name: str) -> Any:
    body = flask.request.get_json()
    return body.get(name) if isinstance(body, dict) else None


def _protect(response: flask.Response) -> flask.Response:
    response.headers.update(_HEADERS)
    response.headers.setdefault("Cache-Control", "no-store")
    return response
