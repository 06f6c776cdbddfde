"""What the usual column names mean."""

import re

ID_WORDS = {
    "source": "source src from origin candidate set subset site facility store sensor",
    "target": "target dst dest destination to element item customer client tract covers",
}
NUMBER_WORDS = {
    "distance": "distance dist length km miles meters metres minutes duration",
    "demand": "demand population",
    "cost": "cost price",
    "weight": "weight similarity score vote strength affinity",
}
ROW_NUMBERS = ("id", "index", "row", "objectid")
OTHER_WORDS = "id name node vertex label value"


def words(name: str) -> list[str]:
    """The words of a name such as FromNodeId or distance_m, in lower case."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def same_name(first: str, second: str) -> bool:
    return first.strip().casefold() == second.strip().casefold()


def role_of(name: str, vocabulary: dict[str, str]) -> str | None:
    """The first role of the vocabulary that one of the name's words stands for."""
    forms = {form for word in words(name) for form in (word, word.removesuffix("s"))}
    return next((role for role, known in vocabulary.items() if forms & set(known.split())), None)


def is_column_name(cell: str) -> bool:
    known = ID_WORDS | NUMBER_WORDS | {"other": OTHER_WORDS}
    return not re.search(r"\d", cell) and role_of(cell, known) is not None
