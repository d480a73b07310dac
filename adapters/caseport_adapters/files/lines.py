"""A text's lines."""

import io
from collections.abc import Iterator


def lines_of(text: str) -> Iterator[str]:
    """Each line with its ending.

    `splitlines` would also split at U+2028 and others that a value may hold, and `StringIO` would
    take four bytes for each character.
    """
    content = io.BytesIO(text.encode(errors="surrogatepass"))
    with io.TextIOWrapper(content, "utf-8", "surrogatepass", newline="") as lines:
        yield from lines
