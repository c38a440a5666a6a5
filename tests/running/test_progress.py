from contextlib import closing
from functools import partial

import pytest

from reproduction.running import pace, queue
from reproduction.running.pools import Pool
from reproduction.running.progress import Progress, duration
from reproduction.running.runner import Runner


def test_the_time_left_follows_the_pace_of_the_finished_tasks(capsys):
    with closing(Progress("Work", estimate=1000, workers=2)) as progress:
        assert progress.seconds_left(elapsed=0) == pytest.approx(500)
        progress.advance(100, None)  # a stored result says nothing about the pace
        progress.advance(450, 950)
        # (950 + 50) / (450 + 50) times as slow as planned, with 450 s of the plan left for two workers
        assert progress.seconds_left(elapsed=475) == pytest.approx(450)
        assert progress.outlook(elapsed=505) == "about 7 min left"
        progress.advance(450, 900)
        assert progress.outlook(elapsed=1000) == "longer than estimated"
    assert "(1 reused)" in capsys.readouterr().err


@pytest.mark.parametrize(("operations", "expected"), [(35e9, 4), (70e9, 2), (140e9, 1), (280e9, 1)])
def test_the_pace_follows_the_best_turn_of_a_product(monkeypatch, operations, expected):
    best = 2 * 512**3 / operations
    monkeypatch.setattr(pace, "repeat", lambda *_, **__: [9 * best, best, 3 * best])
    assert pace.core_pace() == pytest.approx(expected)


def test_a_slow_core_lengthens_the_time_left_until_finished_tasks_say_otherwise():
    with closing(Progress("Work", estimate=1000, workers=1, pace=2)) as progress:
        assert progress.seconds_left(elapsed=300) == pytest.approx(1700)
        progress.advance(450, 450)
        assert progress.seconds_left(elapsed=450) == pytest.approx(550 * (450 + 100) / (450 + 50))


def test_a_long_task_that_outlasts_its_estimate_is_given_no_time_left():
    with closing(Progress("Work", estimate=3000, workers=1)) as progress:
        assert progress.outlook(elapsed=1200) == "about 30 min left"
        assert progress.outlook(elapsed=3100) == "longer than estimated"
        progress.revise(1200)
        assert progress.outlook(elapsed=3100) == "about 18 min left"


def test_workers_share_the_waiting_tasks_but_not_the_last_long_one(monkeypatch):
    now, tasks = 0, queue.Queue(workers=2)
    monkeypatch.setattr(queue, "monotonic", lambda: now)
    with closing(Progress("Work", estimate=7200, workers=2)) as progress:
        progress.under_way = tasks.under_way
        for key, estimate in {"a": 600, "b": 600, "long": 6000}.items():
            tasks.enter(key, estimate)
        now = 600
        assert tasks.under_way() == [(600, 600), (600, 600)]
        for key in "ab":
            tasks.leave(key)
            progress.advance(600, 600)
        assert progress.seconds_left(now) == pytest.approx(6000)
        now = 6480
        assert progress.seconds_left(now) == pytest.approx(120)
        now = 6700
        assert progress.outlook(now) == "longer than estimated"


def test_durations():
    assert [duration(seconds) for seconds in (0, 45, 600, 9000)] == ["1 s", "45 s", "10 min", "2.5 h"]


def test_the_runner_tells_of_a_task_while_a_worker_has_it():
    seen = []

    class Watched(Pool):
        def submit(self, call, sent):
            seen.extend(estimate for estimate, _ in runner.under_way())
            return super().submit(call, sent)

    runner = Runner("c", Watched())
    runner.call(partial(duration, 45), 70)
    assert (seen, runner.under_way()) == ([70], [])
