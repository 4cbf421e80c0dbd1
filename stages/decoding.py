"""The stages that decode the user's emissions with the finished graph and write `hyp.txt`."""

from collections.abc import Iterator

from graphpipe.decode.decoding import DecodedUtterance, Decoding
from graphpipe.decode.greedy import TokenText
from graphpipe.decode.words import spoken_words
from graphpipe.engine.results import NewFile, OutputFiles, StoredFile
from graphpipe.engine.stage import BUILD_COMMANDS, Pipeline, Stage, setting
from graphpipe.formats.transcripts import transcripts_text
from graphpipe.notes import detail, examples, warn
from graphpipe.progress import with_progress
from graphpipe.types.arrays import Floats
from graphpipe.types.emissions import Emissions
from graphpipe.types.lexicon import Lexicon
from graphpipe.types.tokens import Tokens

from .keys import SearchingStage, require_emissions


class Decode(SearchingStage):
    name = "decoding"
    gives = ("decoding",)

    def run(self, emissions: Emissions, tokens: Tokens, graph_file: StoredFile) -> Decoding:
        from graphpipe.decode.processes import SearchSettings, search_all

        token_text = TokenText(tokens)
        read: list[tuple[str, int, str]] = []

        def scores_in_turn() -> Iterator[Floats]:
            for utterance, scores in with_progress(emissions, "decoding", "utterance"):
                read.append((utterance, len(scores), token_text.of_best_tokens(scores)))
                yield scores

        settings = SearchSettings(graph_file.path, self.pruning())
        heard = search_all(settings, scores_in_turn())
        utterances = [
            DecodedUtterance(utterance, frames, path.words, path.reached_final, greedy_text)
            for (utterance, frames, greedy_text), path in zip(read, heard, strict=True)
        ]
        return Decoding(utterances, sum(path.cpu_seconds for path in heard))


class WriteHypotheses(Stage):
    name = "hypotheses"
    gives = ("hypotheses",)
    commands = BUILD_COMMANDS
    rank = 100

    frame_ms: float = setting(
        "eval.frame_ms", 20.0, "The milliseconds that a frame stands for, for the real-time factor.", gt=0
    )

    def applies_in(self, pipeline: Pipeline) -> bool:
        return pipeline.command == "decode" or bool(pipeline.sources("emissions"))

    def check_keys(self, pipeline: Pipeline) -> None:
        require_emissions(pipeline)

    def run(self, decoding: Decoding, lexicon: Lexicon) -> OutputFiles:
        self._note_search(decoding)
        words = {utterance.id: spoken_words(utterance.labels, lexicon) for utterance in decoding.utterances}
        return OutputFiles({"hyp.txt": NewFile.of_text(transcripts_text(words))})

    def _note_search(self, decoding: Decoding) -> None:
        frames = sum(utterance.frames for utterance in decoding.utterances)
        real_time_factor = decoding.search_seconds / (max(frames, 1) * self.frame_ms / 1000)
        unfinished = [utterance.id for utterance in decoding.utterances if not utterance.reached_final]
        detail(
            "decode",
            f"{len(decoding.utterances):,} utterances in {decoding.search_seconds:.2f} s of CPU time: "
            f"real-time factor {real_time_factor:.2g} at {self.frame_ms:g} ms a frame",
            utterances=len(decoding.utterances),
            search_seconds=round(decoding.search_seconds, 4),
            real_time_factor=real_time_factor,
            unfinished=unfinished,
        )
        if unfinished:
            warn(
                "decode",
                f"{len(unfinished):,} reached no final state, so their best partial path is used "
                f"(a wider eval.beam may help): {examples(unfinished)}",
            )
