"""The page's edits. Each names the boxes that it acts on, and is told what it did."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import dpm
from bridge.review.annotations import VERDICTS, Box, Change, Step
from bridge.review.session import Review

_VERBS = {
    "yes": "accepted",
    "no": "rejected",
    "skip": "skipped",
    "add": "added",
    "change": "changed",
    "remove": "deleted",
    "finish": "finished",
    "reopen": "reopened",
}


def apply_edit(review: Review, body: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """Make the edit. Return what to tell the user, and the photo that it `touched`."""
    action, history = body["do"], review.history
    before = history.last
    if action == "answer":
        _answer(review, body["answers"])
    elif action == "add":
        review.add(int(body["photo"]), body["xyxy"], body.get("label"))
    elif action == "change":
        review.change(int(body["photo"]), _box(body["old"]), body["xyxy"], body["label"])
    elif action == "remove":
        review.remove(int(body["photo"]), _box(body["old"]))
    elif action == "copy":
        review.copy_boxes(int(body["source"]), int(body["photo"]))
    elif action in ("finish", "reopen"):
        getattr(review, action)(*map(int, body["photos"]))
    elif action in ("undo", "redo"):
        getattr(review, action)()
    else:
        raise dpm.InputError(f"there is no edit {action!r:.40}")
    lead = {"undo": "Undone: ", "redo": "Redone: "}.get(action, "")
    if not lead and history.last == before:
        return {"said": "Nothing changed.", "touched": None}
    step = next(reversed((history.undone if action == "undo" else history.steps).values()))
    text = lead + _describe(step, names)
    return {"said": f"{text[0].upper()}{text[1:]}.", "touched": step[0].image}


def _box(named: dict[str, Any]) -> Box:
    return Box(named["label"], tuple(named["xyxy"]))


def _answer(review: Review, answers: list[dict[str, Any]]) -> None:
    """The proposals are those that the user saw, whatever a refit has made of them since."""

    def proposal(named: dict[str, Any], box: dict[str, Any]) -> Any:
        probability = math.nan if named["probability"] is None else float(named["probability"])
        return review.propose(int(named["photo"]), box["xyxy"], box["label"], probability)

    if len(answers) == 1:
        (one,), fixed = answers, answers[0].get("fixed") or {}
        review.tell(
            proposal(one, one), VERDICTS[one["answer"]], fixed.get("xyxy"), fixed.get("label")
        )
    else:
        review.tell_many({proposal(a, a.get("fixed") or a): VERDICTS[a["answer"]] for a in answers})


def _describe(step: Step, names: Sequence[str]) -> str:
    first, photos = step[0], {change.image for change in step}
    where = names[first.image] if len(photos) == 1 else f"{len(photos):,} photos"
    if first.kind in ("finish", "reopen"):
        return f"{_VERBS[first.kind]} {where}"
    if len(step) == 1:
        return f"{_describe_one(first)} in {where}"
    counts = Counter(change.kind for change in step if change.kind != "finish")
    if first.kind == "yes" and counts["change"]:
        return f"accepted {counts['yes']:,} in {where}, replacing {counts['change']:,} earlier"
    parts = (f"{_VERBS[kind]} {n:,} box{'es' * (n > 1)}" for kind, n in counts.items())
    return f"{' and '.join(parts)} in {where}"


def _describe_one(change: Change) -> str:
    box, old = change.box, change.old
    if old and old.label != box.label:
        return f"{_VERBS[change.kind]} the {old.label} box as {box.label}"
    if change.kind == "change":
        return f"moved or resized the {box.label} box"
    return f"{_VERBS[change.kind]} the {'corrected ' * bool(old)}{box.label} box"
