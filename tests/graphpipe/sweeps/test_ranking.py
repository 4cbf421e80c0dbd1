import csv
import io

from graphpipe.decode.bootstrap import rate_interval, ties_with
from tests.support.command import SAMPLE


def test_the_comparison_is_paired():
    best = [0, 9, 1, 7, 0, 8, 2, 6] * 3
    always_worse, by_luck = [errors + 1 for errors in best], [*reversed(best[1:]), 1]
    # Each by itself, the two would seem to tie.
    assert rate_interval(always_worse, [10] * 24)[0] < rate_interval(best, [10] * 24)[1]
    assert ties_with(best, [always_worse, by_luck, best]) == [False, True, True]


def rows_in(out):
    return list(csv.DictReader(io.StringIO((out / "sweep.csv").read_text())))


def test_a_sweep_names_its_best_job_and_the_ties(cli, tmp_path):
    words = ["decode", "-m", *SAMPLE, "+eval=char", "target=python", "lm.scale=30,0.5,0.501", "out=out"]
    printed = cli(*words).stdout
    rows = rows_in(tmp_path / "out")
    assert [row["rank"] for row in rows] == ["", "best", "tie"]
    assert all(float(row["greedy_wer"]) > 0 and float(row["search_seconds"]) > 0 for row in rows)
    verdict = f"job 1 (lm.scale=0.5), WER {float(rows[1]['wer']):.2f}%; tied within the 95% interval: 2"
    assert verdict in printed and verdict in (tmp_path / "out/sweep.html").read_text()


def test_a_sweep_shows_what_tune_chose_and_each_lists_figures(cli, tmp_path):
    (tmp_path / "hotwords.txt").write_text("the\n")
    words = ["+lang=char", "+lm=3gram,4gram", "+eval=char", "hotwords.file=hotwords.txt", "target=python"]
    printed = cli("tune", "-m", *words, "out=out").stdout
    assert all(title in printed for title in ("tuning-set WER %", "tuned lm.scale", "false alarms"))
    for row in rows_in(tmp_path / "out"):
        assert (
            f"  scale: {row['tuned:lm.scale']}\n" in (tmp_path / f"out/{row['job']}/config.yaml").read_text()
        )
        assert row["on_tuning_set"] == "True" and float(row["hotwords:recall"]) > 0
