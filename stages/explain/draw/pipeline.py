"""The DAG of stages, coloured by what the cache holds."""

from collections import defaultdict
from collections.abc import Iterator

from graphpipe.engine.preview import StepPreview

from .dot import AMBER, FAINT, GREEN, GREY, digraph, statement

_COLOURS = {"cached": GREEN, "compute": AMBER, "not needed": GREY}


def pipeline_dot(steps: list[StepPreview]) -> str:
    computed = sum(step.state == "compute" for step in steps)
    return digraph(
        f"A build would compute {computed} of these {len(steps)} stages\n ", "TB", _statements(steps)
    )


def _statements(steps: list[StepPreview]) -> Iterator[str]:
    # A stage's files stand in its box, and an arrow names what it carries unless its source's name does.
    numbers = {step.name: number for number, step in enumerate(steps)}
    for step in steps:
        outline, fill = _COLOURS[step.state]
        lines = [step.name, f"{step.state}: {step.reason}" if step.reason else step.state]
        lines += [f"reads {key}" for key in step.files]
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
