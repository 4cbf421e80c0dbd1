"""The peer for slots: TLG by fstreplace and Kaldi's programs, with none of graphpipe's code."""

import argparse
import math
import os
import subprocess
from pathlib import Path

from .recipe import read_fields, write_lexicon, write_topology

LG_PIPELINE = """
fstcompile L.txt | fstarcsort --sort_type=olabel > L.fst
arpa2fst --max-arpa-warnings=0 --disambig-symbol='#0' --read-symbol-table=words.txt "$ARPA" tagged.fst
fstreplace --epsilon_on_replace tagged.fst {replacements} | fstarcsort > G.fst
fsttablecompose L.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded |
"""
WITH_TOPOLOGY = """fstarcsort > LG.fst
fstcompile T.txt | fstarcsort --sort_type=olabel > T.fst
fsttablecompose T.fst LG.fst > TLG.fst
"""
WITHOUT_TOPOLOGY = "fstrmsymbols <(seq {first} {last}) | fstarcsort > LG.fst"


def write_slot(phrases: list[list[str]], ids: dict[str, int], fence: int, path: Path) -> None:
    """Equally likely phrases between two fences, without which determinization would not end."""
    lines, num_states = [f"0 1 {fence} 0 {math.log(len(phrases))}", f"2 3 {fence} 0", "3"], 4
    for phrase in phrases:
        states = [1, *range(num_states, num_states + len(phrase) - 1), 2]
        lines += [f"{states[n]} {states[n + 1]} {ids[word]} {ids[word]}" for n, word in enumerate(phrase)]
        num_states += len(phrase) - 1
    path.write_text("\n".join(lines) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("tokens", "lexicon", "arpa", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    parser.add_argument("--slot", action="append", required=True, metavar="NAME=LIST")
    parser.add_argument("--no-topology", action="store_true", help="stop at LG, with only tokens as input")
    args = parser.parse_args()
    slots = {name: read_fields(Path(path)) for name, path in (slot.split("=", 1) for slot in args.slot)}
    args.out.mkdir(parents=True, exist_ok=True)
    os.chdir(args.out)
    labels = {token: int(column) + 1 for token, column in read_fields(args.tokens)}
    highest = write_lexicon(read_fields(args.lexicon), labels)
    ids = {word: int(index) for word, index in read_fields(Path("words.txt"))}
    replacements = [str(len(ids) + 2 * len(slots))]
    with Path("words.txt").open("a", encoding="utf-8") as words, Path("L.txt").open("a") as lexicon:
        for place, (name, phrases) in enumerate(slots.items()):
            tag, highest = len(ids) + 2 * place, highest + 1
            words.write(f"<{name}_SLOT> {tag}\n#{name} {tag + 1}\n")
            lexicon.write(f"0 0 {highest} {tag + 1}\n")
            write_slot(phrases, ids, tag + 1, Path(f"slot{place}.txt"))
            replacements.append(f"<(fstcompile slot{place}.txt) {tag}")
    if not args.no_topology:
        write_topology(len(labels), highest)
    script = LG_PIPELINE + (WITHOUT_TOPOLOGY if args.no_topology else WITH_TOPOLOGY)
    script = script.format(replacements=" ".join(replacements), first=len(labels) + 1, last=highest)
    environment = os.environ | {"ARPA": str(args.arpa)}
    subprocess.run(["bash", "-e", "-o", "pipefail", "-c", script], env=environment, check=True)


if __name__ == "__main__":
    main()
