"""`graphpipe transcribe`."""

import argparse
import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from graphpipe.engine.system import system_errors
from graphpipe.errors import ConfigError, InputError
from graphpipe.formats.recordings import find_recordings, utterance_id
from graphpipe.notes import examples

if TYPE_CHECKING:
    from graphpipe.decode.result import Result


def dispatch(words: list[str]) -> int:
    """A file that cannot be read does not stop the others, but the exit status is then 1."""
    options = _parser().parse_intermixed_args(words[1:])
    recordings, slots = _recordings(options.sounds), dict(options.slot)
    if len(slots) < len(options.slot) or len(options.hotwords) > 1:
        raise ConfigError("A slot or --hotwords is given twice.", "Put each list into one file.")
    if options.format == "ctm" and options.nbest > 1:
        raise ConfigError("CTM holds one reading of each file.", "With --nbest, use --format text or json.")
    from graphpipe.audio.transcriber import Transcriber

    with system_errors():
        transcriber = Transcriber(options.graph, options.model, device=options.device, beam=options.beam)
        context = transcriber.context(slots, *options.hotwords)
    if dropped := [entry.phrase for entry in context.dropped]:
        print(
            f"graphpipe: {len(dropped):,} dropped for want of a spelling: {examples(dropped)}",
            file=sys.stderr,
        )
    status, is_alone = 0, [path for _, path in recordings] == options.sounds[:1]
    for utterance, path in recordings:
        try:
            result = transcriber.transcribe(path, context, options.nbest)
        except InputError as error:
            print(f"graphpipe: {error}", file=sys.stderr)
            status = 1
            continue
        for line in _lines(result, options.format, utterance, path, is_alone):
            print(line, flush=True)
    return status


def _parser() -> argparse.ArgumentParser:
    about = "Turn sound into text, with a graph and the speech model that it was built for."
    parser = argparse.ArgumentParser("graphpipe transcribe", description=about, allow_abbrev=False)
    add = parser.add_argument
    add("graph", metavar="GRAPH", help="a folder that was built with target=python")
    add("sounds", metavar="SOUND", nargs="+", type=Path, help="a sound file, a folder of them, or an .scp")
    add("--format", choices=["text", "json", "ctm"], default="text", help="json has a line for each file")
    add("--hotwords", metavar="FILE", type=Path, help="phrases to favour", action="append", default=[])
    add("--slot", metavar="NAME=FILE", type=_slot, help="fills a run-time slot", action="append", default=[])
    add("--nbest", metavar="N", type=int, default=1, help="give up to N readings, best first")
    add("--model", metavar="NAME", help="another model with the same tokens, by name or folder")
    add("--beam", type=float, help="the beam of the search, in place of the build's")
    add("--device", default="cpu", help="where torch runs the model")
    return parser


def _slot(text: str) -> tuple[str, Path]:
    name, _, path = text.partition("=")
    if not (name and path):
        raise argparse.ArgumentTypeError("write it as NAME=FILE")
    return name, Path(path).expanduser()


def _recordings(paths: list[Path]) -> list[tuple[str, Path]]:
    """Files of the same name are told apart by their paths."""
    found: list[tuple[str, Path]] = []
    for path in paths:
        if not path.exists():
            raise InputError(path, None, "no such file.", "`graphpipe transcribe --help` lists the options.")
        is_list = path.is_dir() or path.suffix.lower() == ".scp"
        found += find_recordings(path).items() if is_list else [(utterance_id(path), path)]
    if len(dict(found)) < len(found):
        return [("_".join(str(path).split()), path) for _, path in found]
    return found


def _lines(result: "Result", format: str, utterance: str, path: Path, is_alone: bool) -> Iterator[str]:
    if format == "json":
        yield json.dumps({"id": utterance, "file": str(path), **result.to_dict()}, ensure_ascii=False)
    elif format == "ctm":
        for word in result.words:
            span = f"{word.start:.3f} {word.end - word.start:.3f}"
            yield f"{utterance} 1 {span} {word.word} {word.confidence:.3f}"
    else:
        for reading in result.alternatives:
            yield reading.written if is_alone else f"{utterance} {reading.written}".rstrip()
