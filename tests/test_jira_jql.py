import pytest

from caseport.errors import UsageError
from caseport_adapters.jira import jql


@pytest.mark.parametrize(
    "given",
    [
        "a = 1) OR (b = 2",
        "(a = 1",
        'a = "b',
        "a = b\\",
        r'a = \") OR (b = "',
        r'a = "\\") OR (b = 1',
    ],
)
def test_a_filter_that_would_leave_its_parentheses_is_refused(given):
    with pytest.raises(UsageError, match="--jql"):
        jql.condition(given)


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ("a = 1 OR b in (2, 3) Order\nBy rank) OR (c = 1", "a = 1 OR b in (2, 3)"),
        (r"""a ~ "order by :) \" it's" ORDER BY a""", r"""a ~ "order by :) \" it's" """.strip()),
        ("ORDER BY created", ""),
    ],
)
def test_a_filter_loses_only_its_order(given, kept):
    assert jql.condition(given) == kept
