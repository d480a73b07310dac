"""The column names that need no mapping."""

from caseport.mapping.select import plain

USUAL_NAMES = {
    "key": ("case_id", "id"),
    "input": ("question", "input", "prompt"),
    "expected": (
        *("expected", "answer", "expected_answer", "expected_output"),
        *("ground_truth", "reference", "ideal"),
    ),
    "categories": ("tags", "categories", "category"),
}

_PLAIN = {role: set(map(plain, names)) for role, names in USUAL_NAMES.items()}


def has_usual_name(column: str, role: str) -> bool:
    """Whether a column would be taken for `key`, `input`, `expected` or `categories`."""
    return plain(column) in _PLAIN[role]
