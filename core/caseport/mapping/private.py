"""Redacting whole cases."""

from caseport.case import Case
from caseport.mapping.spec import Redaction
from caseport.redaction import Redactor
from caseport.source import Row
from caseport.values import Json, digest

# The input comes first, so that a change in the answer does not renumber the question.
_CONTENT = ("input", "expected", "description", "extra", "beside_input", "categories", "label")


class Privacy:
    """Hides personal data in everything that is made from a row."""

    def __init__(self, settings: Redaction | None) -> None:
        chosen = settings.model_dump(exclude_defaults=True) if settings else {}
        self._redactor = Redactor(**chosen)

    def value(self, value: Json, row: Row | None) -> Json:
        """One value on its own."""
        return self._redactor.scope(row.people if row else ()).value(value)

    def key(self, key: str, row: Row) -> str:
        """A placeholder would make keys collide, so one with personal data becomes a digest."""
        return key if self.value(key, row) == key else digest(key, 8)

    def case(self, case: Case, row: Row) -> Case:
        """The case's content, with each thing under the same placeholder throughout."""
        scope = self._redactor.scope(row.people)
        return case.model_copy(
            update={part: scope.value(value) for part in _CONTENT if (value := getattr(case, part))}
        )
