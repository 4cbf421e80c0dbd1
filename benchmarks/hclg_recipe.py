"""The peer for HCLG: the steps of Kaldi's prepare_lang.sh and mkgraph.sh, and none of graphpipe's code.

The inputs must be clean, and the lexicon's phones have no position marks.
"""

import argparse
import math
import os
import subprocess
from collections import Counter
from pathlib import Path

L = """
fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst
"""
G = """
arpa2fst --max-arpa-warnings=0 --disambig-symbol='#0' --read-symbol-table=words.txt "$ARPA" G.fst
"""
LG = """
fsttablecompose L.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded | fstpushspecial > LG.fst
"""
HCLG = """
tree-info "$TREE" > tree.txt
width=$(awk '/context-width/ {print $2}' tree.txt) centre=$(awk '/central-position/ {print $2}' tree.txt)
fstcomposecontext --context-size=$width --central-position=$centre --read-disambig-syms=disambig.int \
  ilabels LG.fst | fstarcsort --sort_type=ilabel > CLG.fst
make-h-transducer --disambig-syms-out=disambig_tid.int ilabels "$TREE" "$MODEL" Ha.fst
fsttablecompose Ha.fst CLG.fst | fstdeterminizestar --use-log=true | fstrmsymbols disambig_tid.int |
  fstrmepslocal | fstminimizeencoded > HCLGa.fst
add-self-loops --self-loop-scale=$LOOP_SCALE --reorder=true "$MODEL" HCLGa.fst |
  fstconvert --fst_type=const > HCLG.fst
"""
START, BETWEEN_WORDS, BEFORE_SILENCE, AFTER_SILENCE = range(4)


def read_fields(path: Path) -> list[list[str]]:
    return [line.split() for line in path.read_text(encoding="utf-8").splitlines()]


def write_lines(path: Path, lines) -> None:
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def phone_ids(phones: list[str], ids: dict[str, int]) -> tuple[int, ...]:
    marks = ["_S"] if len(phones) == 1 else ["_B", *["_I"] * (len(phones) - 2), "_E"]
    return tuple(ids.get(phone + mark) or ids[phone] for phone, mark in zip(phones, marks, strict=True))


def write_lang(
    out: Path, phones: Path, lexicon: Path, silence: str = "SIL", probability: float = 0.5
) -> None:
    """Write words.txt, disambig.int and L.txt."""
    ids = {name: int(number) for name, number in read_fields(phones) if not name.startswith("#")}
    entries = sorted({(phone_ids(spelled, ids), word) for word, *spelled in read_fields(lexicon)})
    names = ["<eps>", *sorted({word for _, word in entries}), "#0", "<s>", "</s>"]
    words = {name: number for number, name in enumerate(names)}
    backoff = max(ids.values()) + 1
    # How many entries begin with each string of phones.
    beginning = Counter(spelled[:size] for spelled, _ in entries for size in range(1, len(spelled) + 1))
    ends = [(BETWEEN_WORDS, -math.log(1 - probability)), (BEFORE_SILENCE, -math.log(probability))]
    arcs = [f"{START} {state} 0 0 {cost}" for state, cost in ends]
    marks: Counter[tuple[int, ...]] = Counter()
    num_states = AFTER_SILENCE + 1
    for spelled, word in entries:
        marks[spelled] += beginning[spelled] > 1
        inputs = [*spelled, backoff + marks[spelled]] if marks[spelled] else spelled
        path = [BETWEEN_WORDS, *range(num_states, num_states + len(inputs) - 1)]
        outputs = [words[word], *[0] * (len(inputs) - 1)]
        arcs += [f"{path[n]} {path[n + 1]} {inputs[n]} {outputs[n]}" for n in range(len(inputs) - 1)]
        arcs += [f"{path[-1]} {state} {inputs[-1]} {outputs[-1]} {cost}" for state, cost in ends]
        num_states += len(inputs) - 1
    silence_mark = backoff + max(marks.values()) + 1
    arcs += [
        f"{BEFORE_SILENCE} {AFTER_SILENCE} {ids[silence]} 0",
        f"{AFTER_SILENCE} {BETWEEN_WORDS} {silence_mark} 0",
        f"{BETWEEN_WORDS} {BETWEEN_WORDS} {backoff} {words['#0']}",
    ]
    write_lines(out / "L.txt", [*arcs, BETWEEN_WORDS])
    write_lines(out / "words.txt", (f"{name} {number}" for name, number in words.items()))
    write_lines(out / "disambig.int", range(backoff, silence_mark + 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tree", "model", "phones", "lexicon", "arpa", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("self_loop_scale")
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    write_lang(args.out, args.phones, args.lexicon)
    variables = {
        "ARPA": args.arpa,
        "TREE": args.tree,
        "MODEL": args.model,
        "LOOP_SCALE": args.self_loop_scale,
    }
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    subprocess.run(
        ["bash", "-eo", "pipefail", "-c", L + G + LG + HCLG], cwd=args.out, env=environment, check=True
    )


if __name__ == "__main__":
    main()
