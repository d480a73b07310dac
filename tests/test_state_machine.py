"""Any history of edits, prunes and faults ends with both sides in step."""

import itertools
from contextlib import closing, suppress

import httpx
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import caseport
from caseport.kit import Http
from caseport_adapters.atlan.registry import Registry
from caseport_adapters.atlan.target import RecordTarget
from tests.support import registry
from tests.support.rows import upload

KEYS = st.sampled_from("abcd")
FAULTS = st.sampled_from(
    [
        None,
        registry.refuse(503),
        registry.refuse(429),
        registry.refuse(422),
        registry.refuse(403),
        registry.time_out_after_commit,
        registry.reset_after_commit,
        registry.reset_before_commit,
    ]
)
QUIRKS = [registry.merges_patches, registry.ignores_if_match, registry.omits_totals]


class Killed(BaseException):
    pass


def content(record):
    expected = record.get("expected", {})
    return {
        "question": record["input"]["question"],
        "answer": expected.get("value", expected),
        "team": record["extra"].get("team"),
        "label": record.get("label"),
    }


class Nights(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.atlan = registry.FakeAtlan()
        self.fresh = itertools.count()
        self.rows = {key: {"question": key, "answer": key, "team": None} for key in "abcd"}
        self.in_source = set("abc")
        self.edits = {}
        self.archived = set()
        self.ids = {}

    @initialize(quirks=st.lists(st.sampled_from(QUIRKS), unique=True), synced=st.booleans())
    def start(self, quirks, synced):
        self.quirks = quirks
        if synced:
            self.sync()

    def sync(self, fault=None, **options):
        self.atlan.quirks = [*filter(None, [fault]), *self.quirks]
        source = [{"id": "anchor", "question": "Q", "answer": "A"}]
        for key in sorted(self.in_source):
            source.append({"id": key, **{name: v for name, v in self.rows[key].items() if v}})
        headers = {"Authorization": f"Bearer {registry.API_KEY}"}
        transport = httpx.MockTransport(self.atlan.handle)
        http = Http(
            "Atlan", "http://localhost", headers=headers, transport=transport, concurrency=1
        )
        try:
            with closing(http):
                workspace = Registry(http, registry.WORKSPACE)
                target = RecordTarget(workspace, "cases", workspace.find("cases"))
                report = caseport.sync(upload(source), target, concurrency=1, **options)
        finally:
            for key in self.ids.keys() - self.atlan.records().keys() - self.archived:
                assert options.get("prune"), "only a prune archives"
                assert key not in self.in_source
                assert not self.edits.get(key), "an edited record was pruned"
                del self.ids[key]
        assert report.read == len(source)
        return report

    @rule(key=KEYS, field=st.sampled_from(["question", "answer", "team"]), shape=st.integers(0, 2))
    def edit_source(self, key, field, shape):
        n = next(self.fresh)
        emptied = None if field == "team" else [n]
        self.rows[key][field] = [f"source {n}", {f"member {n}": n}, emptied][shape]

    @rule(key=KEYS)
    def remove_or_return(self, key):
        self.in_source ^= {key}

    @precondition(lambda self: self.ids.keys() - self.archived)
    @rule(data=st.data(), field=st.sampled_from(["question", "answer", "team", "label"]))
    def review(self, data, field):
        key = data.draw(st.sampled_from(sorted(self.ids.keys() - self.archived)))
        value = self.edits.setdefault(key, {})[field] = f"reviewer {next(self.fresh)}"
        patch = {
            "question": {"input": {"question": value}},
            "answer": {"expected": {"value": value}},
            "team": {"extra": {**self.atlan.records()[key]["extra"], "team": value}},
            "label": {"label": value},
        }
        self.atlan.edit(key, **patch[field])

    @rule(key=KEYS)
    def reviewer_archives(self, key):
        # Once a prune of a record is noted, nothing can tell who went on to archive it.
        ledger = (self.atlan.dataset() or {}).get("extra", {}).get("_caseport", {})
        record = self.atlan.records().get(key)
        noted = caseport.kit.Ledger.from_json(ledger)
        if record and not noted.is_pruned(key, record["id"]):
            self.atlan.archive(key)
            self.archived.add(key)

    @rule(prune=st.booleans(), faults=st.lists(FAULTS, max_size=10))
    def troubled_night(self, prune, faults):
        script = iter(faults)

        def fault(request, forward):
            chosen = next(script, None)
            return chosen(request, forward) if chosen else forward(request)

        with suppress(caseport.ServiceError):
            self.sync(fault, prune=prune)

    @rule(prune=st.booleans(), writes=st.integers(0, 3), commits=st.booleans())
    def interrupted_night(self, prune, writes, commits):
        sent = itertools.count()

        def fault(request, forward):
            if request.method == "GET" or next(sent) < writes:
                return forward(request)
            if commits:
                forward(request)
            raise Killed

        with suppress(Killed):
            self.sync(fault, prune=prune)

    @rule(prune=st.booleans())
    def good_night(self, prune):
        report = self.sync(prune=prune)
        if report.conflicts:
            assert all(self.edits[e.key] for e in report.entries if e.outcome == "conflicts")
            report = self.sync(prune=prune, prefer="target")
        assert report.ok

        records = self.atlan.records()
        for key in self.in_source - self.archived:
            assert content(records[key]) == {
                "label": None,
                **self.rows[key],
                **self.edits.get(key, {}),
            }
        if prune:
            assert all(self.edits.get(key) for key in records.keys() - self.in_source - {"anchor"})

        self.atlan.take_writes()
        assert self.sync(prune=prune).ok
        assert self.atlan.take_writes() == []

    @invariant()
    def nothing_is_lost_or_doubled(self):
        records = self.atlan.records()
        records.pop("anchor", None)
        assert not self.archived & records.keys()
        for key, record in records.items():
            assert self.ids.setdefault(key, record["id"]) == record["id"]
            assert content(record).items() >= self.edits.get(key, {}).items()

    def teardown(self):
        with closing(self.atlan.store):
            if hasattr(self, "quirks"):
                self.good_night(prune=False)


TestNights = Nights.TestCase
TestNights.settings = settings(max_examples=50, stateful_step_count=25)
