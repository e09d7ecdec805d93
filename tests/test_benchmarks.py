"""The benchmarks' harness: its verdicts, and its writing of the manual's table."""

import pytest

from benchmarks import _table
from benchmarks._harness import Row, Timing, compare, versus

PAGE = f"Before.\n\n{_table.START}\n{_table.END}\n\nAfter.\n"


def written(page, name, *works, machine="One machine."):
    return _table.updated(page, name, [Row(work, "1 s") for work in works], ["a.x", "b.y"], machine)


def works(page):
    return [line.split("|")[2].strip() for line in page.splitlines() if line.startswith("|")][2:]


def test_a_case_replaces_only_its_own_rows():
    page = written(written(PAGE, "b.y", "three", "four"), "a.x", "one", "two")
    assert works(page) == ["one", "two", "three", "four"]
    assert works(written(page, "a.x", "new")) == ["new", "three", "four"]
    assert written(page, "a.x", "one", "two") == page
    assert page.startswith("Before.\n") and page.endswith("\n\nAfter.\n")


def test_rows_from_another_machine_are_dropped():
    assert works(written(written(PAGE, "b.y", "old"), "a.x", "new", machine="Another.")) == ["new"]


def test_a_target_is_judged_against_the_fastest_peer():
    peers = {"slow": Timing(9), "quick": Timing(2)}
    assert versus("work", Timing(1), peers, faster=2, within=1).is_met
    assert not versus("work", Timing(1), peers, faster=2, within=0.5).is_met
    missed = versus("work", Timing(1), peers, faster=3)
    assert _table.cells(missed)[3:] == ["quick: 2 s", "2×", "**missed: 3×**"]


def test_a_peer_with_another_result_is_refused(monkeypatch):
    monkeypatch.setattr("benchmarks._harness.LEAST_SECONDS", 0)
    with pytest.raises(AssertionError, match="peer differs"):
        compare("work", lambda: 1.0, {"peer": lambda: 1.1}, atol=0.01, calls=1)


def test_a_failing_case_keeps_its_earlier_rows():
    def case():
        yield Row("first", "1 s")
        raise RuntimeError

    assert _table.collect(case) == [Row("first", "1 s"), Row.failure()]
