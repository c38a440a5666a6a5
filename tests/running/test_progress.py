from contextlib import closing

import pytest

from reproduction.running.progress import Progress, duration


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


def test_a_long_task_that_outlasts_its_estimate_is_given_no_time_left():
    with closing(Progress("Work", estimate=3000, workers=1)) as progress:
        assert progress.outlook(elapsed=1200) == "about 30 min left"
        assert progress.outlook(elapsed=3100) == "longer than estimated"
        progress.revise(1200)
        assert progress.outlook(elapsed=3100) == "about 18 min left"


def test_durations():
    assert [duration(seconds) for seconds in (0, 45, 600, 9000)] == ["1 s", "45 s", "10 min", "2.5 h"]
