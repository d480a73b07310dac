"""Job files: writing them, running them, and hearing of trouble."""

import json
import random
import signal
from pathlib import Path

import httpx
import jsonschema
import pytest

import caseport
from caseport.yamltext import load_yaml
from tests.support.registry import API_KEY, FakeAtlan, always, is_record_patch, refuse
from tests.support.rows import counts, rows, sync, upload
from tests.support.sockets import served

SCHEMA = Path(__file__).parent.parent / "docs/schemas/jobs.json"


def write(path, content):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_bytes(upload(content).read())
    return path


def job_file(**jobs):
    return write("evals/caseport.yaml", json.dumps({"jobs": jobs}))


def job(**more):
    return {"source": "cases.jsonl", "target": "atlan:cases", **more}


def test_init_writes_a_file_that_runs_as_it_is(run):
    write("evals/My cases.csv", 'question,"Best\nAnswer"\nQ,A\n')
    options = ["--expected", "Best\nAnswer", "--file", "evals/caseport.yaml"]
    result = run("init", "evals/My cases.csv", "sandbox:support", *options)
    assert "no key column" in result.stderr
    text = Path("evals/caseport.yaml").read_text()
    assert "# WARNING: it has no key column" in text
    jsonschema.validate(load_yaml(text)[0].value, json.loads(SCHEMA.read_text()))
    assert counts(caseport.run("evals/caseport.yaml")) == {"created": 1}
    assert "17 4 * * *" in run("schedule", "evals/caseport.yaml", "--emit", "cron").stdout
    assert run("init", "evals/My cases.csv", "sandbox:support", *options).exit_code == 2


def test_init_writes_one_job_for_each_dataset(atlan):
    for name in ("Support FAQ", "日本語"):
        sync(rows(2), target=f"atlan:{name}")
    written = caseport.init("atlan:*", "sandbox:")
    assert (written.jobs, written.warnings) == (["support-faq", "job"], [])
    assert [part.created for part in caseport.run(written.path).parts] == [2, 2]


def test_the_published_schema_is_current(run):
    assert run("schema", "jobs").stdout == SCHEMA.read_text()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("prun: true", r"line 5: 'prun' is not a setting here. Did you mean 'prune'\?"),
        ("schedule: nightly", "line 5.*five fields"),
        ("schedule: 0 25 * * *", "line 5.*hour"),
        ("timezone: Europe/Berln", "line 5.*Europe/Berlin"),
        ("webhook_env: https://hooks.example/s3cret", "line 5.*NAME of an environment variable"),
        ("target_env: {ATLAN_API_KEY: s3cret}", "line 5.*NAME of an environment variable"),
    ],
)
def test_a_mistake_is_placed_by_its_line(setting, message):
    write("jobs.yaml", f"jobs:\n  a:\n    source: a.csv\n    target: sandbox:a\n    {setting}\n")
    with pytest.raises(caseport.UsageError, match=message) as mistake:
        caseport.run("jobs.yaml")
    assert "s3cret" not in str(mistake.value)


def test_one_jobs_failure_stops_no_other_and_the_status_is_the_worst(atlan, run):
    write("evals/cases.jsonl", [*rows(2), {"id": "bad"}])
    file = job_file(gone=job(source="gone.csv"), cases=job(rejects="rejects.jsonl"))
    result = run("run", file, "--json")
    assert result.exit_code == 2
    assert [
        (p["job"], p["exit_code"], p["created"]) for p in json.loads(result.stdout)["parts"]
    ] == [
        ("gone", 2, 0),
        ("cases", 1, 2),
    ]
    assert Path("evals/rejects.jsonl").read_text()
    assert run("run", file, "cases").exit_code == 1
    assert "Did you mean 'cases'?" in run("run", file, "case").stderr


def test_two_accounts_of_one_tool_can_meet(atlan, monkeypatch):
    sync(rows(3))
    other = FakeAtlan()
    file = job_file(move=job(source="atlan:cases", target_env={"ATLAN_BASE_URL": "OTHER_URL"}))
    assert "Set OTHER_URL" in caseport.run(file).errors[0]
    with served(other.handle) as url:
        monkeypatch.setenv("OTHER_URL", url)
        assert counts(caseport.run(file)) == {"created": 3}
    assert other.answers() == atlan.answers()


@pytest.fixture
def heard(monkeypatch):
    requests = []
    with served(lambda request: requests.append(request) or httpx.Response(200, text="ok")) as url:
        monkeypatch.setenv("HOOK", f"{url}/hook/s3cret")
        monkeypatch.setenv("PING", f"{url}/ping/s3cret")
        yield requests


def test_trouble_is_told_without_case_content(atlan, heard, run, monkeypatch):
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    source = [{"question": f"Private {n}", "answer": "Private"} for n in range(3)]
    write("evals/<!channel>.jsonl", source)
    file = job_file(
        a=job(source="<!channel>.jsonl", key="question", webhook_env="HOOK", ping_env="PING")
    )
    run("run", file, "--dry-run")
    run("run", file)
    assert [request.url.path for request in heard] == ["/ping/s3cret"]

    write("evals/<!channel>.jsonl", [{**row, "answer": "Private too"} for row in source])
    atlan.quirks = [always(is_record_patch, refuse(422, detail="Private too is refused"))]
    logs = run("run", file, "-v").stderr
    [_, call] = heard
    text, summary = json.loads(call.content)["text"], Path("summary.md").read_text()
    for told in (text, summary):
        assert "3 rejected (line 1, line 2, line 3): Atlan answered 422" in told
        assert "Private" not in told
    assert "<!channel>" not in text
    assert "s3cret" not in logs
    assert API_KEY not in str(call.headers.raw)


def test_a_good_run_is_told_on_request_and_a_dead_webhook_is_an_error(atlan, heard, monkeypatch):
    write("evals/cases.jsonl", rows(1))
    file = job_file(a=job(webhook_env="HOOK", notify="always"))
    assert caseport.run(file).ok
    assert "a is in order. 1 read: 1 created" in json.loads(heard[0].content)["text"]
    monkeypatch.setenv("HOOK", "http://127.0.0.1:9/s3cret")
    report = caseport.run(file)
    assert (report.exit_code, report.unchanged) == (1, 1)
    assert "s3cret" not in report.errors[0]


def test_thirty_nights(atlan, spawn, monkeypatch, tmp_path):
    dice, file = random.Random(30), job_file(nightly=job(prune=True))
    source = {row["id"]: row for row in rows(40)}
    corrected, is_behind = {}, True

    def kill_after_commit(request, forward):
        response = forward(request)
        process.send_signal(signal.SIGKILL)
        process.wait(30)
        return response

    for night in range(30):
        monkeypatch.setenv("HOME", str(tmp_path / f"home-{night}"))
        if night % 3 == 0:
            untouched = sorted(source.keys() - corrected.keys())
            edited, removed = dice.sample(untouched, 2)
            source[edited]["answer"] = f"Night {night}"
            source |= {row["id"]: row for row in rows(2, start=100 + 2 * night)}
            del source[removed]
            is_behind = True
        elif night % 4 == 1 and not is_behind:
            key = dice.choice(sorted(source))
            corrected[key] = f"Corrected on night {night}"
            atlan.edit(key, expected={"value": corrected[key]})
        write("evals/cases.jsonl", list(source.values()))
        atlan.take_writes()

        if night == 12:
            atlan.quirks = [always(lambda request: request.method != "GET", kill_after_commit)]
            process = spawn("run", file)
            assert process.wait(60) == -signal.SIGKILL
        elif night in (6, 21):
            spared = "GET" if night == 21 else None
            atlan.quirks = [always(lambda r, spared=spared: r.method != spared, refuse(503))]
            assert not caseport.run(file).ok
        else:
            atlan.quirks = []
            assert caseport.run(file).ok
            assert bool(atlan.take_writes()) == is_behind
            assert (
                atlan.answers() == {key: row["answer"] for key, row in source.items()} | corrected
            )
            is_behind = False
    assert corrected


@pytest.mark.parametrize("text", ['{"Private 1": [{}], "Private 2": [{}]}', "- input: *Private"])
def test_why_a_file_cannot_be_read_is_told_without_its_text(heard, text):
    write("evals/cases.yaml", text)
    report = caseport.run(
        job_file(a=job(source="cases.yaml", target="sandbox:a", webhook_env="HOOK"))
    )
    assert "Private" in report.errors[0]
    assert b"Private" not in heard[0].content
    with pytest.raises(caseport.CaseportError, match=r"a: cases\.yaml") as told:
        report.raise_unless_ok()
    assert "Private" not in str(told.value)


def test_a_webhook_that_is_no_url_stops_no_job(atlan, monkeypatch):
    monkeypatch.setenv("HOOK", "http://127.0.0.1:abc/x")
    write("evals/cases.jsonl", rows(1))
    report = caseport.run(
        job_file(a=job(webhook_env="HOOK", notify="always"), b=job(target="atlan:b"))
    )
    assert (report.created, report.errors) == (
        2,
        ["a: Nobody was notified: HOOK does not hold a URL."],
    )


def test_a_secret_address_goes_in_a_variable(monkeypatch):
    with pytest.raises(caseport.UsageError, match="holds no secrets"):
        caseport.init("http://127.0.0.1:9/a.csv?token=s3cret", "sandbox:a")
    monkeypatch.setenv("SHEET", str(write("elsewhere.jsonl", rows(1))))
    assert caseport.run(job_file(a=job(source="$SHEET", target="sandbox:a"))).created == 1


def test_jobs_may_not_share_a_ping():
    with pytest.raises(caseport.UsageError, match="share one ping_env"):
        caseport.run(job_file(a=job(ping_env="PING"), b=job(ping_env="PING")), "a")


def test_a_guard_shows_its_plan_and_can_be_passed_once(atlan):
    file = job_file(a=job(prune=True))
    for count in (20, 3):
        write("evals/cases.jsonl", rows(count))
        report = caseport.run(file)
    assert (report.exit_code, report.archived, report.parts[0].archived) == (2, 0, 17)
    assert caseport.run(file, force=True).archived == 17


def test_a_pattern_keeps_its_name_in_another_checkout():
    write("here/a.jsonl", rows(1))
    caseport.run(caseport.init("here/*.jsonl", "sandbox:a", file="here/caseport.yaml").path)
    Path("here").rename("there")
    assert counts(caseport.run("there/caseport.yaml")) == {"unchanged": 1}
