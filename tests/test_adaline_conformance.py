import pytest

from caseport.testing import Conformance, Tool
from tests.support.adaline import API_KEY, running


class TestAdaline(Conformance):
    @pytest.fixture
    def tool(self, monkeypatch):
        with running(monkeypatch):
            yield Tool("adaline:{}", page_size=200, secrets=[API_KEY])
