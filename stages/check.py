"""`graphpipe check`."""

from graphpipe.columns import aligned
from graphpipe.compile.ctc.shapes import TopologyName
from graphpipe.compile.forecast import LgSize, predict_hclg
from graphpipe.engine.record import RunRecord
from graphpipe.engine.results import Printout
from graphpipe.engine.stage import Stage
from graphpipe.errors import InputError
from graphpipe.export import fit
from graphpipe.export.kaldi_tables import HCLG_FILE
from graphpipe.lang.coverage import spell_lm
from graphpipe.lang.speller import Speller
from graphpipe.lang.token_lm import token_speller
from graphpipe.target import Target, chosen_target
from graphpipe.types.emissions import Emissions
from graphpipe.types.fst import WordGraph
from graphpipe.types.hmm import Hmms
from graphpipe.types.ngrams import NgramModel
from graphpipe.types.symbols import Symbols

from .keys import AllowLoss, LmUnit


class CheckInputs(Stage):
    name = "check"
    gives = ("check",)
    commands = ("check",)

    allow_loss: AllowLoss
    unit: LmUnit

    def run(
        self,
        record: RunRecord,
        speller: Speller,
        topology: TopologyName,
        lm: NgramModel | WordGraph,
        placeholders: tuple[str, ...] = (),
        emissions: Emissions | None = None,
        hmms: Hmms | None = None,
        lookahead_words: Symbols | None = None,
        # Taken only so that their files are read and checked.
        slot_layout: object = None,
        hotwords: object = None,
        lists_fit: object = None,
    ) -> Printout:
        speller = token_speller(speller, lm.words.names, self.unit) or speller
        tokens = speller.tokens
        spellings, coverage = spell_lm(speller, lm, placeholders)
        rows = [(note.topic, note.text) for note in record.notes if note.topic != "words"]
        rows += fit.word_rows(coverage)
        faults = [coverage.fault(bool(placeholders), self.allow_loss)]
        if not lookahead_words:
            rows.append(fit.unused_tokens_row(tokens, spellings))
        if coverage.kept and not lookahead_words:
            lg = fit.lg_size(lm, spellings, placeholders)
            rows += fit.size_rows(
                lg, *_predict(chosen_target(record.config), lg, topology, hmms), bool(placeholders)
            )
        if emissions:
            try:
                rows.append(fit.emissions_row(emissions, tokens))
            except InputError as error:
                faults.append(error)
        problems = [("problem", str(fault)) for fault in faults if fault]
        return Printout(aligned(rows + (problems or [("verdict", "the inputs fit")])), failed=bool(problems))


def _predict(
    target: Target, lg: LgSize, topology: TopologyName, hmms: Hmms | None
) -> tuple[fit.Sizes, fit.Sizes]:
    """The graphs, and what topology=compact would make of them where that is a choice."""
    if hmms:
        return {HCLG_FILE: predict_hclg(lg, hmms)}, {}
    can_compact = topology == "standard" and "compact" in target.topologies
    return target.predict(lg, topology), target.predict(lg, "compact") if can_compact else {}
