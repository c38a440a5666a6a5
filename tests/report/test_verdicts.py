from reproduction.report import verdicts
from reproduction.report.cells import Cell


def test_a_remark_in_a_figure_lies_clear_of_every_interval(monkeypatch, tmp_path):
    drawn = []
    monkeypatch.setattr(verdicts, "save", lambda figure, _: drawn.append(figure))
    wide = Cell("", "", "", value=2, low=1, high=3, reason="1 of 3 seeds stayed at chance")
    verdict = verdicts.Verdict("undecided", "", [], {f"model {number}": wide for number in range(11)})
    verdicts.draw("A claim", verdict, tmp_path / "claim.png")
    [figure] = drawn
    figure.draw_without_rendering()
    [panel] = figure.axes
    intervals = [line.get_window_extent() for line in panel.lines if len(line.get_xdata()) == 2]
    assert len(panel.texts) == len(intervals) == 11
    assert [text.get_window_extent().count_overlaps(intervals) for text in panel.texts] == [0] * 11
