"""Runs a plan, from its goals backward, so that a cached result's ancestors are never loaded."""

import logging
import time
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from graphpipe.errors import GraphpipeError
from graphpipe.notes import collect_notes
from graphpipe.progress import progress_bar

from .cache import Cache, Entry, NotesByStage
from .codec import DamagedEntry, holds_files
from .destination import Destination, NotAtHand, for_cache
from .keys import Keys
from .plan import Plan, Step
from .record import StageRecord

log = logging.getLogger("graphpipe")


class Runner:
    def __init__(
        self,
        plan: Plan,
        keys: Keys,
        cache: Cache,
        destination: Destination,
        until_done: ExitStack,
        needs_files: bool,
    ) -> None:
        self.plan = plan
        self.keys = keys
        self.cache = cache
        self.destination = destination
        self.needs_files = needs_files  # or only their checksums
        self._values: dict[tuple[Step, str], Any] = {}
        self._notes: NotesByStage = {}
        self._seconds = dict.fromkeys(plan.steps, 0.0)
        self._computed: set[Step] = set()
        self._damaged: set[Step] = set()
        self._only_checksums: set[Step] = set()  # of their files: their entries are sound, and stay
        self._advance = until_done.enter_context(progress_bar("stages", len(plan.steps), "stage"))
        self._writer = until_done.enter_context(ThreadPoolExecutor(1))
        self._writes: list[Future[None]] = []

    def results_of(self, step: Step) -> list[Any]:
        return [self.obtain(step, artifact) for artifact in step.stage.gives]

    def arguments_of(self, step: Step) -> dict[str, Any]:
        return {artifact: self.obtain(source, artifact) for artifact, source in step.sources.items()}

    def obtain(self, step: Step, artifact: str) -> Any:
        if (step, artifact) not in self._values and not self._load(step, artifact):
            # A lock's holder waits only for its ancestors' locks, so jobs cannot wait in a circle.
            with ExitStack() as lock:
                if step.stored and step not in self._only_checksums:
                    with suppress(OSError):
                        lock.enter_context(self.cache.lock(self.keys[step]))
                if not self._load(step, artifact):
                    self._compute(step, lock)
        return self._values[step, artifact]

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
        if step in self._only_checksums:
            return False
        with self._timing(step):
            try:
                if entry := step.stored and self.cache.find(self.keys[step]):
                    result = entry.load(artifact)
                    self._values[step, artifact] = (
                        self.destination.found(result) if self.needs_files else result
                    )
                    self._notes |= entry.notes
            except NotAtHand:
                self._only_checksums.add(step)
            except DamagedEntry:
                if step not in self._damaged:
                    log.warning("The cached %s is damaged; making it again.", step.name)
                self._damaged.add(step)
        return (step, artifact) in self._values

    def _compute(self, step: Step, lock: ExitStack) -> None:
        arguments = self.arguments_of(step)
        with self._timing(step), collect_notes() as self._notes[step.name]:
            try:
                result = step.stage.run(**arguments)
            except GraphpipeError:
                self._check_inputs(step)  # a file that is being rewritten only looks malformed
                raise
            gives = step.stage.gives
            artifacts = dict(zip(gives, result if len(gives) > 1 else [result], strict=True))
            if self.plan.goes_to_out(step) and holds_files(artifacts):
                artifacts = self._write_for_out(step, artifacts, lock)
            elif step.stored and holds_files(artifacts):
                entry = self._store(step, artifacts)
                artifacts = {artifact: entry.load(artifact, verify=False) for artifact in artifacts}
            else:
                self._check_inputs(step)
                if step.stored:
                    self._writes.append(self._writer.submit(self._keep, step, artifacts, lock.pop_all()))
        self._values |= {(step, artifact): value for artifact, value in artifacts.items()}
        self._computed.add(step)
        self._release_unwanted()
        self._advance(1)

    def _write_for_out(self, step: Step, artifacts: dict[str, Any], lock: ExitStack) -> dict[str, Any]:
        written = {artifact: self.destination.written(result) for artifact, result in artifacts.items()}
        self._check_inputs(step)
        if step.stored and step not in self._only_checksums:
            self._keep(step, {artifact: for_cache(result) for artifact, result in written.items()}, lock)
        return written

    def _store(self, step: Step, artifacts: dict[str, Any]) -> Entry:
        def finish() -> NotesByStage:
            if holds_files(artifacts):
                self._check_inputs(step)
            return {ancestor.name: self._notes[ancestor.name] for ancestor in step.lineage}

        return self.cache.store(self.keys[step], artifacts, self.keys.origins[step], finish)

    def _keep(self, step: Step, artifacts: dict[str, Any], lock: ExitStack) -> None:
        """Store a result that the run does not read back, and so does not depend on."""
        with lock:
            try:
                self._store(step, artifacts)
            except OSError as error:
                log.warning("%s is not kept in the cache: %s.", step.name, error.strerror or error)

    def _check_inputs(self, step: Step) -> None:
        for file in self.keys.inputs[step]:
            file.check_unchanged()
        # What is not stored may read its files only as it is used.
        for source in step.sources.values():
            if not source.stored:
                self._check_inputs(source)

    def _release_unwanted(self) -> None:
        """Forget what no later step can ask for, to keep the peak of memory low."""
        waiting = [step for step in self.plan.steps if step not in self._computed]
        wanted = {(source, artifact) for step in waiting for artifact, source in step.sources.items()}
        for step, artifact in self._values.keys() - wanted:
            if step not in self.plan.goals:
                del self._values[step, artifact]

    @contextmanager
    def _timing(self, step: Step) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[step] += time.perf_counter() - start
