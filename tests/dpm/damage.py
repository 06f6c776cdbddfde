"""Hypothesis strategies that spoil a good file in small ways."""

import re

from hypothesis import strategies as st

_WORDS = [
    *(b"", b"nan", b"NaN", b"1e999", b"1e308", b"-1", b"0", b"0.5", b"9" * 400, b"null", b"true"),
    *(b"[]", b"{}", b"[[1]]", b'""', b'"x"', b'"\\u0000"', b"\0", b"\xff", b"\n", b"..", b"/"),
    *(b"x" * 300, b"&a;", b"<b/>", b"*a", "²".encode()),
]


@st.composite
def damaged(draw, content: bytes):
    """`content` cut short, with bytes overwritten, or with words replaced by awkward ones."""
    for _ in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(content)))
        words = [match.span() for match in re.finditer(rb'"[^"]*"|[\w.]+', content)] or [(0, 0)]
        start, stop = draw(st.sampled_from(words))
        kind = draw(st.sampled_from(["word", "word", "word", "bytes", "cut"]))
        if kind == "word":
            content = content[:start] + draw(st.sampled_from(_WORDS)) + content[stop:]
        elif kind == "bytes":
            noise = draw(st.binary(min_size=1, max_size=4))
            content = content[:at] + noise + content[at + len(noise) :]
        else:
            content = content[:at]
    return content
