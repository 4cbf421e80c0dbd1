"""Runs in k2's own environment. Takes a JSON job on stdin, and prints what k2 makes of it as JSON."""

import json
import sys

import k2
import torch

BEAM = 50.0
NUM_PATHS = 1000


def load(path, weights_only):
    return k2.Fsa.from_dict(torch.load(path, weights_only=weights_only))


def ctc_lattice(graph, scores):
    segments = torch.tensor([[0, 0, len(scores)]], dtype=torch.int32)
    dense = k2.DenseFsaVec(scores[None], segments)
    return k2.intersect_dense_pruned(k2.create_fsa_vec([graph]), dense, BEAM, BEAM, 1, 10000)


def transducer_lattice(graph, scores):
    """With a stand-in joiner, whose scores do not depend on the context.

    This k2 spends the last frame on the final arc, and leaves that arc's score out. Both are made up for.
    """
    graph.final_scores = graph.scores * (graph.labels == -1)
    config = k2.RnntDecodingConfig(scores.shape[1], 2, BEAM, 1000, 100)
    streams = k2.RnntDecodingStreams([k2.RnntDecodingStream(graph)], config)
    for frame in [*scores, torch.zeros(scores.shape[1])]:
        _, contexts = streams.get_contexts()
        streams.advance(frame.repeat(len(contexts), 1))
    streams.terminate_and_flush_to_streams()
    lattice = streams.format_output([len(scores) + 1])
    lattice.scores = lattice.scores + lattice.final_scores
    return lattice


def words_and_costs(paths):
    """Of a list of linear graphs."""
    for index in range(paths.shape[0]):
        path = paths[index]
        words = path.aux_labels if isinstance(path.aux_labels, torch.Tensor) else path.aux_labels.values
        yield [word for word in words.tolist() if word > 0], -path.scores.sum().item()


def search(lattice):
    """The best path, and each word sequence of the n-best list with the cost of its own best path."""
    lattice = k2.connect(lattice)
    if not lattice.num_arcs:
        return {"best": None, "nbest": []}
    nbest = k2.Nbest.from_lattice(lattice, NUM_PATHS, nbest_scale=0.0)
    by_words = k2.arc_sort(k2.invert(lattice))
    readings = []
    for words, _ in words_and_costs(nbest.fsa):
        wanted = k2.add_epsilon_self_loops(k2.linear_fsa([words]))
        paths = k2.top_sort(k2.connect(k2.intersect(by_words, wanted, treat_epsilons_specially=False)))
        readings.append((words, -paths.get_tot_scores(True, log_semiring=False).item()))
    return {"best": next(words_and_costs(k2.shortest_path(lattice, True))), "nbest": readings}


def decode(folder, matrices, weights_only):
    results = {}
    for name, lattice_of in (("LG", transducer_lattice), ("HLG", ctc_lattice)):
        graph = load(f"{folder}/{name}.pt", weights_only)
        searches = [search(lattice_of(graph, torch.tensor(matrix))) for matrix in matrices]
        results[name] = {"searches": searches, "properties": graph.properties_str.strip('"').split("|")}
    return results


def open_lang_folder(folder):
    """As icefall's Lexicon does."""
    tables = [k2.SymbolTable.from_file(f"{folder}/{name}.txt") for name in ("tokens", "words")]
    loop = load(f"{folder}/L_disambig.pt", True)
    inverse, made = load(f"{folder}/Linv.pt", True), k2.arc_sort(load(f"{folder}/L.pt", True).invert())
    return {
        "backoff_loop": [table["#0"] for table in tables]
        in torch.stack([loop.labels, loop.aux_labels], 1).tolist(),
        "same_inverse": torch.equal(inverse.arcs.values(), made.arcs.values()),
    }


def save(path, text, ragged=False, tables=None):
    """Compile OpenFst text and save it, as icefall does with L and G."""
    graph = k2.arc_sort(k2.Fsa.from_openfst(text, acceptor=False))
    if ragged:
        graph.aux_labels = k2.RaggedTensor([[word] * (word > 0) for word in graph.aux_labels.tolist()])
    if tables:
        graph.labels_sym, graph.aux_labels_sym = map(k2.SymbolTable.from_file, tables)
    torch.save(graph.as_dict(), path)


if __name__ == "__main__":
    jobs = {job.__name__: job for job in (decode, open_lang_folder, save)}
    json.dump([jobs[name](*arguments) for name, *arguments in json.load(sys.stdin)], sys.stdout)
