"""A graph's states and arcs, with a path picked out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from graphpipe.errors import LimitError
from graphpipe.fst.shortest_path import Path
from graphpipe.types.fst import NOT_FINAL, Fst

from .dot import BLUE, GREY, digraph, statement

# Nobody can read a larger drawing.
MAX_STATES = 300
MAX_ARCS = 1000
_LABELS_AN_ARROW = 12
# Layers suit a sentence's paths, but Graphviz needs very long to find them in a larger tangle.
_MAX_LAYERED_ARROWS = 200


def check_size(name: str, num_states: int, num_arcs: int = 0) -> None:
    if num_states > MAX_STATES or num_arcs > MAX_ARCS:
        size = f"{num_states:,} states" + (f" and {num_arcs:,} arcs" if num_arcs else "")
        raise LimitError(
            f"{name} has {size}: too many to draw (limit {MAX_STATES} states and {MAX_ARCS:,} arcs).",
            'Draw the part around a short sentence, as in `graphpipe draw "good morning"`.',
        )


@dataclass(frozen=True)
class Drawing:
    fst: Fst
    input_names: Sequence[str]
    output_names: Sequence[str]
    state_names: Sequence[str | int]
    path: Path | None = None

    def dot(self, caption: str) -> str:
        arrows = list(self._arrows())
        is_tangle = not self.path and len(arrows) > _MAX_LAYERED_ARROWS
        layout = [statement("graph", layout="neato", overlap="false", sep="+25")] if is_tangle else []
        return digraph(caption, "LR", [*layout, *self._states(), *arrows])

    def _states(self) -> Iterator[str]:
        on_path = {0, *self.fst.arcs["target"][self.path.arcs].tolist()} if self.path else set()
        for state, final in enumerate(self.fst.finals.tolist()):
            outline, fill = BLUE if state in on_path else GREY
            is_final = final != NOT_FINAL
            yield statement(
                str(state),
                label=str(self.state_names[state]) + (f"\nend/{final:z.2f}" if is_final else ""),
                color=outline,
                fillcolor=fill,
                peripheries=1 + is_final,
                penwidth=1 if state else 2.5,
                width=0.4,
                height=0.3,
            )

    def _arrows(self) -> Iterator[str]:
        """Arcs between the same two states share an arrow, unless one is on the path."""
        on_path = set(self.path.arcs if self.path else ())
        labels = defaultdict(list)
        arcs = zip(self.fst.sources().tolist(), self.fst.arcs.tolist(), strict=True)
        for index, (source, (ilabel, olabel, cost, target)) in enumerate(arcs):
            read, written = self.input_names[ilabel], self.output_names[olabel]
            is_plain = ilabel == olabel if self.input_names is self.output_names else not olabel
            text = read if is_plain else f"{read}:{written}"
            labels[source, target, index in on_path, not ilabel].append(
                text + (f"/{cost:z.2f}" if cost else "")
            )
        for (source, target, is_on_path, is_epsilon), texts in labels.items():
            if len(texts) > _LABELS_AN_ARROW:
                texts[_LABELS_AN_ARROW - 1 :] = [f"and {len(texts) - _LABELS_AN_ARROW + 1:,} more"]
            look = {"color": BLUE[0], "fontcolor": BLUE[0], "penwidth": 2, "weight": 10} if is_on_path else {}
            style = "dashed" if is_epsilon else "solid"
            yield statement(f"{source} -> {target}", label="\n".join(texts), style=style, **look)
