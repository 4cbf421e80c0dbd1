"""The peers: TLG by the usual recipe, with Kaldi's programs or kaldifst, and none of graphpipe's code.

The inputs must be clean, and the blank must be token 0.
"""

import argparse
import os
import subprocess
from collections import defaultdict
from pathlib import Path

KALDI_PIPELINE = """
for name in T L; do fstcompile $name.txt | fstarcsort --sort_type=olabel > $name.fst; done
arpa2fst --max-arpa-warnings=0 --disambig-symbol='#0' --read-symbol-table=words.txt "$ARPA" G.fst
fsttablecompose L.fst G.fst | fstdeterminizestar --use-log=true | fstminimizeencoded | fstarcsort > LG.fst
fsttablecompose T.fst LG.fst > TLG.fst
"""


def read_fields(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8") as file:
        return [line.split() for line in file]


def write_lexicon(lexicon: list[list[str]], labels: dict[str, int]) -> int:
    """Write words.txt and L.txt, and return the highest disambiguation label."""
    names = ["<eps>", *sorted({row[0] for row in lexicon}), "#0", "<s>", "</s>"]
    Path("words.txt").write_text("".join(f"{name} {n}\n" for n, name in enumerate(names)), encoding="utf-8")
    ids = {name: n for n, name in enumerate(names)}
    homophones = defaultdict(list)
    for word, *tokens in lexicon:
        homophones[tuple(labels[token] for token in tokens)].append(ids[word])
    ordered = sorted(homophones)
    backoff = highest = len(labels) + 1
    lines, num_states = [f"0 0 {backoff} {ids['#0']}", "0"], 1
    for spelling, following in zip(ordered, [*ordered[1:], ()], strict=True):
        is_ambiguous = len(homophones[spelling]) > 1 or following[: len(spelling)] == spelling
        for mark, word_id in enumerate(homophones[spelling], backoff + 1):
            inputs = [*spelling, mark] if is_ambiguous else spelling
            path = [0, *range(num_states, num_states + len(inputs) - 1), 0]
            lines += [
                f"{path[n]} {path[n + 1]} {label} {0 if n else word_id}" for n, label in enumerate(inputs)
            ]
            num_states, highest = num_states + len(inputs) - 1, max(highest, inputs[-1])
    Path("L.txt").write_text("\n".join(lines) + "\n")
    return highest


def write_topology(num_tokens: int, highest: int) -> None:
    """Exact CTC: state n follows a frame of label n + 1."""
    with Path("T.txt").open("w") as file:
        for state in range(num_tokens):
            outputs = [0, *range(2, num_tokens + 1)]
            outputs[state] = 0
            file.writelines(f"{state} {n} {n + 1} {output}\n" for n, output in enumerate(outputs))
            file.writelines(f"{state} {state} 0 {mark}\n" for mark in range(num_tokens + 1, highest + 1))
            file.write(f"{state}\n")


def run_kaldifst(arpa: Path) -> None:
    """The calls that icefall makes."""
    import kaldifst
    import kaldilm

    text = kaldilm.arpa2fst(
        str(arpa), read_symbol_table="words.txt", disambig_symbol="#0", max_arpa_warnings=0
    )
    graph = kaldifst.compile(text, acceptor=False)
    del text
    for name in ("L", "T"):
        left = kaldifst.compile(Path(f"{name}.txt").read_text(), acceptor=False)
        kaldifst.arcsort(left, sort_type="olabel")
        kaldifst.arcsort(graph, sort_type="ilabel")
        graph = kaldifst.compose(left, graph)
        if name == "L":
            kaldifst.determinize_star(graph, use_log=True)
            kaldifst.minimize_encoded(graph)
    graph.write("TLG.fst")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tool", choices=["kaldi", "kaldifst"])
    for name in ("tokens", "lexicon", "arpa", "out"):
        parser.add_argument(name, type=lambda text: Path(text).resolve())
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    os.chdir(args.out)
    labels = {token: int(column) + 1 for token, column in read_fields(args.tokens)}
    write_topology(len(labels), write_lexicon(read_fields(args.lexicon), labels))
    if args.tool == "kaldifst":
        run_kaldifst(args.arpa)
    else:
        environment = os.environ | {"ARPA": str(args.arpa)}
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", KALDI_PIPELINE], env=environment, check=True)


if __name__ == "__main__":
    main()
