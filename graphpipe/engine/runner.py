"""Runs a plan, from its goals backward, so that a cached result's ancestors are never loaded."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import Any

from graphpipe.notes import collect_notes
from graphpipe.progress import progress_bar

from .cache import Cache, Entry, NotesByStage
from .codec import DamagedEntry, holds_files
from .keys import Keys
from .plan import Plan, Step
from .record import StageRecord


class Runner:
    def __init__(self, plan: Plan, keys: Keys, cache: Cache) -> None:
        self.plan = plan
        self.keys = keys
        self.cache = cache
        self._values: dict[tuple[Step, str], Any] = {}
        self._notes: NotesByStage = {}
        self._seconds = dict.fromkeys(plan.steps, 0.0)
        self._computed: set[Step] = set()
        self._writer = ThreadPoolExecutor(1)
        self._writes: list[Future[None]] = []

    def __enter__(self) -> "Runner":
        with ExitStack() as stack:
            self._advance = stack.enter_context(progress_bar("stages", len(self.plan.steps), "stage"))
            stack.enter_context(self._writer)
            self._cleanup = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def results_of(self, step: Step) -> list[Any]:
        return [self.obtain(step, artifact) for artifact in step.stage.gives]

    def obtain(self, step: Step, artifact: str) -> Any:
        if (step, artifact) not in self._values and not self._load(step, artifact):
            self._compute(step, artifact)
        return self._values[step, artifact]

    def arguments_of(self, step: Step) -> dict[str, Any]:
        return {artifact: self.obtain(source, artifact) for artifact, source in step.sources.items()}

    def finish_writes(self) -> None:
        for write in self._writes:
            write.result()

    def records(self) -> list[StageRecord]:
        return [
            StageRecord(
                name=step.name,
                cached=step not in self._computed,
                seconds=round(self._seconds[step], 4),
                sources={artifact: source.name for artifact, source in step.sources.items()},
                notes=self._notes.get(step.name, []),
            )
            for step in self.plan.steps
            if not step.runs_last
        ]

    def _load(self, step: Step, artifact: str) -> bool:
        with self._timing(step):
            try:
                entry = self.cache.find(self.keys[step]) if step.stage.stored else None
                if entry:
                    self._values[step, artifact] = entry.load(artifact)
                    self._notes |= entry.notes
                return entry is not None
            except DamagedEntry:
                logging.getLogger("graphpipe").warning(
                    "The cached %s is damaged; making it again.", step.name
                )
                self.cache.discard(self.keys[step])
                return False

    def _compute(self, step: Step, wanted: str) -> None:
        # No lock is taken before the arguments are there, so jobs cannot wait for each other in a circle.
        arguments = self.arguments_of(step)
        with ExitStack() as lock:
            if step.stage.stored:
                lock.enter_context(self.cache.lock(self.keys[step]))
                if self._load(step, wanted):
                    return
            with self._timing(step), collect_notes() as self._notes[step.name]:
                result = step.stage.run(**arguments)
                gives = step.stage.gives
                artifacts = dict(zip(gives, result if len(gives) > 1 else [result], strict=True))
                for file in self.keys.inputs[step]:
                    file.check_unchanged()
                if step.stage.stored:
                    artifacts = self._store(step, artifacts, lock)
        self._values |= {(step, artifact): value for artifact, value in artifacts.items()}
        self._computed.add(step)
        self._release_arguments(step)
        self._advance(1)

    def _store(self, step: Step, artifacts: dict[str, Any], lock: ExitStack) -> dict[str, Any]:
        """Files are written at once. Arrays are written behind the stages that go on with them."""

        def store() -> Entry:
            lineage = [ancestor.name for ancestor in step.lineage()]
            return self.cache.store(self.keys[step], artifacts, lambda: {n: self._notes[n] for n in lineage})

        def store_and_unlock(held: ExitStack) -> None:
            with held:
                store()

        if holds_files(artifacts):
            entry = store()
            return {artifact: entry.load(artifact, verify=False) for artifact in artifacts}
        self._writes.append(self._writer.submit(store_and_unlock, lock.pop_all()))
        return artifacts

    def _release_arguments(self, step: Step) -> None:
        """Forget what no later step can ask for, to keep the peak of memory low."""
        waiting = [other for other in self.plan.steps if other not in self._computed]
        for artifact, source in step.sources.items():
            if source not in self.plan.goals and all(o.sources.get(artifact) is not source for o in waiting):
                del self._values[source, artifact]

    @contextmanager
    def _timing(self, step: Step) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[step] += time.perf_counter() - start
