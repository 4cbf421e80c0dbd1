"""`graphpipe check`."""

from graphpipe.columns import aligned
from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Stage
from graphpipe.errors import InputError
from graphpipe.export import fit
from graphpipe.lang.coverage import spell_lm
from graphpipe.lang.speller import Speller
from graphpipe.target import chosen_target
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import WordGraph
from graphpipe.types.ngrams import NgramModel

from .keys import AllowLoss


class CheckInputs(Stage):
    name = "check"
    gives = ("check",)
    commands = ("check",)

    allow_loss: AllowLoss

    def run(
        self,
        record: RunRecord,
        speller: Speller,
        topology: TopologyName,
        lm: NgramModel | WordGraph,
        placeholders: tuple[str, ...] = (),
        emissions: Emissions | None = None,
        # Taken only so that their files are read and checked.
        slot_layout: object = None,
        hotwords: object = None,
    ) -> Printout:
        tokens = speller.tokens
        spellings, coverage = spell_lm(speller, lm, placeholders)
        rows = [(note.topic, note.text) for note in record.notes if note.topic != "words"]
        rows += [*fit.word_rows(coverage), fit.unused_tokens_row(tokens, spellings)]
        faults = [coverage.fault(bool(placeholders), self.allow_loss)]
        if coverage.kept:
            target, lg = chosen_target(record.config), fit.lg_size(lm, spellings, placeholders)
            can_compact = topology == "standard" and "compact" in target.topologies
            compact = target.predict(lg, "compact") if can_compact else {}
            rows += fit.size_rows(lg, target.predict(lg, topology), compact, bool(placeholders))
        if emissions:
            try:
                rows.append(fit.emissions_row(emissions, tokens))
            except InputError as error:
                faults.append(error)
        problems = [("problem", str(fault)) for fault in faults if fault]
        return Printout(aligned(rows + (problems or [("verdict", "the inputs fit")])), failed=bool(problems))
