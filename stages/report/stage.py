"""The stage that writes report.html."""

from typing import TYPE_CHECKING

from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import NewFile, OutputFiles
from graphpipe.engine.stage import BUILD_COMMANDS, Stage, setting

if TYPE_CHECKING:
    from graphpipe.decode.scoring import Evaluation

REPORT_FILE = "report.html"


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
        from .page import report_page

        return OutputFiles({REPORT_FILE: NewFile.of_text(report_page(record, evaluation))})
