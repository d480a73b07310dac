"""What a person or a script sees."""

import json
import os
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path

import pytest

from caseport.entry import ROW_OUTCOMES

CSV = "id,question,answer\n1,Q,A\n2,R,B\n"


def test_sync_prints_the_mapping_and_the_counts(run):
    result = run("sync", "-", "sandbox:cases", stdin=CSV)
    assert result.exit_code == 0
    assert "expected    <- answer" in result.stdout
    assert "2 read: 2 created" in result.stdout
    assert run("ls", "sandbox:").stdout.splitlines()[1].split()[:2] == ["cases", "2"]


def test_json_accounts_for_every_row(run):
    result = run("sync", "-", "sandbox:cases", "--json", stdin=CSV + "2,R,B\n3,,C\n")
    report = json.loads(result.stdout)
    assert report["read"] == sum(report[outcome] for outcome in ROW_OUTCOMES) == 4
    assert (result.exit_code, report["missing"], report["archived"]) == (1, 0, 0)
    assert [(e["outcome"], e["line"]) for e in report["entries"]] == [
        ("skipped", 4),
        ("rejected", 5),
    ]


def test_a_dry_run_shows_where_long_values_differ(run):
    long = CSV.replace("A", "word " * 200 + "before")
    run("sync", "-", "sandbox:cases", stdin=long)
    result = run("sync", "-", "sandbox:cases", "--dry-run", stdin=long.replace("before", "after"))
    old, new = (line for line in result.stdout.splitlines() if line.strip()[:4] in ("old:", "new:"))
    assert (old[-7:], new[-6:]) == ('before"', 'after"')
    assert run("verify", "-", "sandbox:cases", stdin=long).exit_code == 0
    assert run("verify", "-", "sandbox:cases", stdin=CSV).exit_code == 1


def test_preview_prints_one_case_on_each_line(run):
    lines = run("preview", "-", "--json", stdin=CSV).stdout.splitlines()
    assert [json.loads(line)["input"] for line in lines] == ["Q", "R"]


def test_case_text_cannot_drive_the_terminal(run):
    result = run("preview", "-", stdin="id,question,answer\n\x1b]0;k\x07,\x9b2J,\u202eA\n")
    assert not set("\x1b\x07\x9b\u202e") & set(result.stdout)
    assert r"\x1b]0;k" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sync", "-", "atlas:cases"], "Did you mean 'atlan:'?"),
        (["sync", "-", "sandbox:"], "not a dataset's name"),
        (["sync", "absent.csv", "sandbox:cases"], "absent.csv cannot be read"),
        (["ls", "file:"], "cannot be listed"),
    ],
)
def test_a_wrong_address(run, arguments, message):
    result = run(*arguments, stdin=CSV)
    assert result.exit_code == 2
    assert message in result.stderr


def test_json_logs_hold_no_case_text(spawn):
    Path("cases.csv").write_text("question,answer\nPrivate question,A\n")
    _, logs = spawn("sync", "cases.csv", "sandbox:cases", "--log", "json", "-v").communicate()
    events = [json.loads(line) for line in logs.splitlines()]
    assert [event["event"] for event in events] == ["request"] * 3 + ["finished"]
    assert "Private" not in logs


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="needs a pseudo-terminal")
def test_progress_shows_on_a_terminal_only(spawn):
    Path("cases.csv").write_text(CSV)
    screen, terminal = os.openpty()
    environment = {**os.environ, "TERM": "xterm"}
    spawn("sync", "cases.csv", "sandbox:a", stderr=terminal, env=environment).communicate()
    assert b"2 of 2" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
    assert spawn("sync", "cases.csv", "sandbox:b").communicate()[1] == ""


def test_version_and_completion(run, spawn):
    assert version("caseport") in run("--version").stdout
    assert "_CASEPORT_COMPLETE" in run("completion", "zsh").stdout
    typed = {
        "_CASEPORT_COMPLETE": "bash_complete",
        "COMP_WORDS": "caseport sync a.csv san",
        "COMP_CWORD": "3",
    }
    assert spawn(env={**os.environ, **typed}).communicate()[0].split() == ["plain,sandbox:"]


def test_adapters_load_only_when_named():
    Path("cases.csv").write_text(CSV)
    code = "import sys, caseport; caseport.preview('cases.csv'); print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "caseport_adapters.files" in loaded
    assert not loaded & {"caseport_adapters.atlan", "flask", "httpx", "pandas"}
