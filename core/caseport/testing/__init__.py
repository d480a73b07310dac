"""The conformance suite for adapters. It needs pytest.

class TestMine(Conformance):
    @pytest.fixture
    def tool(self):
        return Tool("mine:{}", page_size=100, secrets=["the-test-key"])
"""

import pytest

pytest.register_assert_rewrite("caseport.testing.suite")

from caseport.testing.samples import AWKWARD, CaseList, plain_cases  # noqa: E402
from caseport.testing.suite import Conformance, Tool  # noqa: E402

__all__ = ["AWKWARD", "CaseList", "Conformance", "Tool", "plain_cases"]
