"""What the usual column names mean. A name has a role only if every word of it is understood."""

import re
import unicodedata
from collections.abc import Sequence

ID_WORDS = {
    "source": "source src from origin candidate set subset site facility store sensor",
    "target": "target dst dest destination to element item customer client tract covers",
}
NUMBER_WORDS = {
    "distance": "distance dist length km kilometers kilometres miles meters metres minutes "
    "duration",
    "demand": "demand population",
    "cost": "cost price",
    "weight": "weight similarity score vote strength affinity probability",
}
# Words that may stand beside those above: FromNodeId, distance_m, Total_Minutes, site_cost.
ID_MARKS = "id name node vertex label code key no number point geoid osmid fid u v"
NUMBER_MARKS = {
    "distance": "total edge travel network road in m mi ft feet s sec seconds min h hours",
    "demand": f"total {ID_WORDS['target']}",
    "cost": ID_WORDS["source"],
    "weight": "edge",
}
# Names for an edge's ends that mean so only together.
ENDS = (("start", "end"), ("u", "v"), ("in", "near"))
NO_LENGTHS = "pop rank year count people households"
ROW_NUMBERS = ("", "id", "index", "row", "objectid", "fid", "oid", "unnamed")


def words(name: str) -> list[str]:
    """The words of a name such as FromNodeId or distance_m, in lower case and without digits."""
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", name).lower())


def same_name(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def _among(word: str, known: str) -> bool:
    return not {word, word.removesuffix("s")}.isdisjoint(known.split())


def role_of(name: str) -> str | None:
    """The role that the whole name stands for."""
    own = re.findall(r"\S+?(?=(?:node)?id\b)|\S+", " ".join(words(name)))  # as in SITEID
    marks = dict.fromkeys(ID_WORDS, f"{ID_MARKS} nodeid") | NUMBER_MARKS
    for role, known in (ID_WORDS | NUMBER_WORDS).items():
        rest = [word for word in own if not _among(word, marks[role])]
        if rest and all(_among(word, known) for word in rest):
            return role
    return "target" if own[:1] == ["demand"] and names_ids(name) else None


def mentions(name: str, role: str) -> bool:
    """Whether some word of the name stands for a number's role, as in opening_cost."""
    return any(_among(word, NUMBER_WORDS[role]) for word in words(name))


def names_ids(name: str) -> bool:
    """Whether the name says that its column holds ids, as zone_id and node2 do."""
    is_unnamed = re.fullmatch(r"V\d+", name)  # as R has it
    return not is_unnamed and any(_among(word, ID_MARKS) for word in words(name)[-1:])


def ends_among(names: Sequence[str]) -> list[int]:
    """The places of the only pair of names such as node1 and node2, or start and end, or none."""
    own = [words(name) for name in names]
    if own[0] == own[1] not in own[2:] and (names_ids(names[0]) or role_of(names[0]) in ID_WORDS):
        return [0, 1]
    stems = [each[0] if each and all(_among(w, ID_MARKS) for w in each[1:]) else "" for each in own]
    pairs = [pair for pair in ENDS if all(stems.count(end) == 1 for end in pair)]
    return [stems.index(end) for end in pairs[0]] if len(pairs) == 1 else []


def denies_length(name: str) -> bool:
    """Whether some word of the name says that its numbers are no distances."""
    return mentions(name, "demand") or any(_among(word, NO_LENGTHS) for word in words(name))


def names_row_numbers(name: str) -> bool:
    return "".join(words(name)) in ROW_NUMBERS and not name.isdecimal()


def is_column_name(cell: str) -> bool:
    """Whether the cell reads like a column's name rather than an id."""
    known = " ".join([*ID_WORDS.values(), *NUMBER_WORDS.values(), "id fid name node label value"])
    in_one_word = " " not in cell and any(_among(word, known) for word in words(cell))
    return not re.search(r"\d", cell) and (in_one_word or role_of(cell) is not None)
