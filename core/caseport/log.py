"""Log events. They carry counts, places and reasons, and never a case's content."""

import logging

_sink = logging.getLogger("caseport")
_sink.addHandler(logging.NullHandler())


def event(level: int, name: str, **facts: object) -> None:
    """Send a structlog event to the standard `caseport` logger, which is silent until set up."""
    if _sink.isEnabledFor(level):
        # Imported here because most runs log nothing, and the import shows in a small sync.
        import structlog

        structlog.wrap_logger(_sink).log(level, name, **facts)
