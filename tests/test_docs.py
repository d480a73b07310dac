"""The docs' commands and examples work, and their links lead somewhere."""

import re
import shlex
import shutil
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

import caseport
from caseport.cli.commands import cli
from caseport.jobs.file import JobFile
from caseport.mapping.load import load_mapping
from caseport.options import SyncOptions, flag
from caseport.testing import CaseList, plain_cases
from tests.support import langsmith, zendesk
from tests.support.sockets import served

ROOT = Path(__file__).parent.parent
GUIDES = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md"))]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
BLOCK = re.compile(r"(?:^`(\S+)`:\n\n)?^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def commands(code):
    words = (shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines())
    return [arguments for program, *arguments in filter(None, words) if program == "caseport"]


@pytest.fixture
def accounts(atlan, monkeypatch):
    shutil.copytree(ROOT / "examples", "examples")
    with ExitStack() as stack:
        stack.enter_context(langsmith.running(monkeypatch))
        caseport.sync(CaseList(plain_cases(2)), "langsmith:faq")
        desk = stack.enter_context(zendesk.running(monkeypatch))
        desk.add(1, tags=["export"])
        url = stack.enter_context(served(lambda request: httpx.Response(200)))
        monkeypatch.setenv("SUPPORT_PING_URL", url)
        yield


@each(GUIDES)
def test_a_guide_runs_from_top_to_bottom(page, accounts, run):
    ran = 0
    for name, language, code in BLOCK.findall(page.read_text()):
        if name:
            Path(name).write_text(code)
        elif language == "python":
            program = compile(code, page.name, "exec")
            if not re.search("airflow|dagster|prefect", code):
                exec(program, {})
        for arguments in commands(code) if language == "sh" else ():
            result = run(*arguments)
            assert result.exit_code == 0, result.output
            ran += 1
    assert ran


@each(PAGES)
def test_every_command_and_every_yaml_example_is_valid(page):
    for _, language, code in BLOCK.findall(page.read_text()):
        for command, *arguments in commands(code) if language == "sh" else ():
            cli.commands[command].make_context(command, arguments)
        if language == "yaml":
            Path("example.yaml").write_text(code)
            assert (JobFile.load if "jobs:" in code else load_mapping)("example.yaml")


@each(PAGES)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_the_reference_names_every_command_and_option():
    text = (ROOT / "docs/reference.md").read_text()
    names = [*(f"caseport {name}" for name in cli.commands), *map(flag, SyncOptions.model_fields)]
    assert [name for name in names if f"`{name}" not in text] == []
