"""The stage that puts report.html together."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting
from graphpipe.html.page import page, side_by_side, tiles
from graphpipe.units import short_count, short_seconds, short_size, shown_rate

from .build import inputs_section, settings_section, slots_section, stages_section
from .decoding import detection_section, errors_section, tuning_section

if TYPE_CHECKING:
    from graphpipe.decode.scoring import Evaluation

REPORT_FILE = "report.html"
_NAMED_IN_SUBTITLE = ("target", "topology", "optimize")


class WriteReport(Stage):
    name = "report"
    gives = ("report",)
    commands = BUILD_COMMANDS
    # Last among the goals, so that its file is listed after the graph's.
    rank = 1000

    report: bool = setting("report", True, f"Write {REPORT_FILE}, a page that describes the run.")

    def applies(self) -> bool:
        return self.report

    def run(self, record: RunRecord, evaluation: "Evaluation | None" = None) -> OutputFiles:
        return OutputFiles({REPORT_FILE: NewFile.of_text(_report_page(record, evaluation))})


def _report_page(record: RunRecord, evaluation: "Evaluation | None") -> str:
    facts = [f"{key}={record.config[key]}" for key in _NAMED_IN_SUBTITLE if record.config.get(key)]
    return page(
        f"{record.command.capitalize()} report",
        " · ".join(facts + ["the bundled sample"] * record.used_sample),
        tiles([*_error_tiles(record, evaluation), *_graph_tiles(record)]),
        detection_section(evaluation) if evaluation else None,
        side_by_side(inputs_section(record), stages_section(record)),
        slots_section(record),
        tuning_section(record),
        errors_section(evaluation) if evaluation else None,
        settings_section(record),
    )


def _error_tiles(record: RunRecord, evaluation: "Evaluation | None") -> Iterator[tuple[str, str, str]]:
    if evaluation:
        interval = f"95% CI {evaluation.low:.1f} to {evaluation.high:.1f}"
        name = evaluation.unit + " on the tuning set" * evaluation.is_on_tuning_set
        yield name, f"{evaluation.rate:.2f}%", interval
        if (split := record.figures("wer")).get("b_wer") is not None:
            rest = f"on hotwords; the rest {shown_rate(split['u_wer'], 2)}"
            yield f"B-{evaluation.unit}", shown_rate(split["b_wer"], 2), rest
        if evaluation.greedy_rate is not None:
            yield f"Greedy {evaluation.unit}", f"{evaluation.greedy_rate:.2f}%", "without the graph"
        yield "Unknown words", f"{evaluation.oov_rate:.2f}%", "of the references"
    if (factor := record.figures("decode").get("real_time_factor")) is not None:
        yield "Real-time factor", f"{factor:.2g}", "of the search"


def _graph_tiles(record: RunRecord) -> Iterator[tuple[str, str, str]]:
    graph, lm = record.figures("graph"), record.figures("lm")
    if {"bytes", "arcs"} <= graph.keys():
        yield "Graph", short_size(graph["bytes"]), f"{short_count(graph['arcs'])} arcs"
    if "ngrams" in lm:
        yield "LM", f"{len(lm['ngrams'])}-gram", f"{short_count(sum(lm['ngrams']))} n-grams"
    cached = sum(stage.cached for stage in record.stages)
    seconds = sum(stage.seconds for stage in record.stages)
    yield "Time in stages", short_seconds(seconds), f"{cached} of {len(record.stages)} cached"
