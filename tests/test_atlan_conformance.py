import pytest

from caseport.testing import Conformance, Tool
from tests.support.registry import API_KEY


class TestAtlan(Conformance):
    @pytest.fixture
    def tool(self, atlan):
        return Tool("atlan:{}", page_size=500, secrets=[API_KEY])


class TestAtlanBackedByCsv(Conformance):
    @pytest.fixture
    def tool(self, atlan):
        return Tool("atlan:{}", secrets=[API_KEY], writing={"backing": "csv"})


class TestSandbox(Conformance):
    @pytest.fixture
    def tool(self):
        return Tool("sandbox:{}", page_size=500)
