"""LG.pt by k2's own algorithms, in icefall's order. In k2's environment: k2_peer.py LANG G.fst.txt OUT."""

import sys
from pathlib import Path


def compile_lg(lang: Path, g_text: Path, out: Path) -> None:
    import k2
    import torch

    first_token_mark, first_word_mark = (
        k2.SymbolTable.from_file(lang / name)["#0"] for name in ("tokens.txt", "words.txt")
    )
    lexicon = k2.arc_sort(k2.Fsa.from_dict(torch.load(lang / "L_disambig.pt")))
    grammar = k2.arc_sort(k2.Fsa.from_openfst(g_text.read_text(), acceptor=False))
    graph = k2.connect(k2.compose(lexicon, grammar))
    graph = k2.connect(k2.determinize(graph, k2.DeterminizeWeightPushingType.kLogWeightPushing))
    graph.labels = graph.labels * (graph.labels < first_token_mark)
    graph.aux_labels.values[graph.aux_labels.values >= first_word_mark] = 0
    graph = k2.connect(k2.remove_epsilon(graph))
    graph.aux_labels = graph.aux_labels.remove_values_eq(0)
    torch.save(k2.arc_sort(graph).as_dict(), out)
    print(graph.num_arcs)


if __name__ == "__main__":
    compile_lg(*map(Path, sys.argv[1:]))
