"""The DAG of stages, coloured by what the cache holds."""

from collections import defaultdict
from collections.abc import Iterator
from textwrap import wrap

from graphpipe.engine.preview import StepPreview
from graphpipe.explain.draw.dot import AMBER, FAINT, GREEN, GREY, digraph, statement

_COLOURS = {"cached": GREEN, "compute": AMBER, "not needed": GREY}
_REASON_WIDTH = 30


def pipeline_dot(steps: list[StepPreview]) -> str:
    computed = sum(step.state == "compute" for step in steps)
    return digraph(
        f"A build would compute {computed} of these {len(steps)} stages\nDashed ones are never cached",
        "TB",
        _statements(steps),
    )


def _statements(steps: list[StepPreview]) -> Iterator[str]:
    # A stage's files stand in its box, and an arrow names what it carries unless its source's name does.
    numbers = {step.name: number for number, step in enumerate(steps)}
    is_stale: dict[str, bool] = {}
    for step in steps:
        outline, fill = _COLOURS[step.state]
        lines = [step.name, step.state, *(f"reads {key}" for key in dict.fromkeys(step.files))]
        # The reason stands where the change begins, and not again in each stage that follows.
        follows_change = any(is_stale[source] for source in step.sources.values())
        is_stale[step.name] = follows_change or (step.stored and step.state == "compute")
        if is_stale[step.name] and step.reason and not follows_change:
            lines += wrap(f"({step.reason})", _REASON_WIDTH)
        style = "rounded,filled" if step.stored else "rounded,filled,dashed"
        yield statement(
            str(numbers[step.name]), label="\n".join(lines), color=outline, fillcolor=fill, style=style
        )
        carried = defaultdict(list)
        for artifact, source in step.sources.items():
            carried[source].append(artifact)
        for source, artifacts in carried.items():
            label = "" if artifacts == [source] else "\n".join(f" {name}" for name in artifacts)
            yield statement(f"{numbers[source]} -> {numbers[step.name]}", label=label, fontcolor=FAINT)
