"""A pipeline of stages that do next to nothing, for tests of the engine: text -> letters -> result.txt."""

import numpy as np

from graphpipe.engine.results import FollowUp, NewFile, OutputFiles, Printout
from graphpipe.engine.stage import FilePath, Stage, setting
from graphpipe.notes import note


class Read(Stage):
    name = "read"
    gives = ("letters",)

    path: FilePath | None = setting("text.file", None, "The text.")

    def applies(self):
        return self.path is not None

    def run(self):
        letters = np.frombuffer(self.path.read_bytes(), np.uint8)
        note("text", f"{len(letters)} letters", count=len(letters))
        return letters


class Repeat(Stage):
    name = "repeat"
    gives = ("letters",)
    rank = 1

    times: int = setting("text.times", 1, "How often.", ge=1)

    def applies(self):
        return self.times > 1

    def run(self, letters):
        return np.tile(letters, self.times)


class Close(Stage):
    name = "close"
    gives = ("letters",)
    rank = 2
    stored = False

    end: str = setting("text.end", "", "What follows.")

    def run(self, letters):
        return np.append(letters, np.frombuffer(self.end.encode(), np.uint8))


class Write(Stage):
    name = "write"
    gives = ("files",)
    commands = ("build",)

    graph: str = setting("graph", "result.txt", "The file's name.")

    def run(self, letters):
        files = {
            self.graph: NewFile(lambda file: file.write(letters)),
            "size.txt": NewFile.of_text(str(len(letters))),
        }
        return OutputFiles(files, graphs=(self.graph,))


class Count(Stage):
    name = "count"
    gives = ("count", "next")
    commands = ("count",)

    def run(self, record, letters):
        return Printout(f"{len(letters)} after {record.stages[-1].name}"), FollowUp(
            "build", {"text.times": 3}
        )


STAGES = (Read, Repeat, Close, Write, Count)
