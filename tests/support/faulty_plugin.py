"""A stage that goes wrong on request, for tests of what a sweep outlives."""

import logging
import os
import shutil
import signal
import sys
import time

from graphpipe.engine.stage import Stage, setting


class Fault(Stage):
    name = "fault"
    gives = ("G",)
    rank = 1

    fault: str = setting("fault", "none", "What goes wrong.")

    def run(self, G):
        match self.fault:
            case "kill":
                os.kill(os.getpid(), signal.SIGKILL)
            case "exit":
                sys.exit(3)
            case "bug":
                raise KeyError("a bug")
            case "warn":
                print("a stray print")
                logging.getLogger("graphpipe").warning("a warning")
            case "hang":
                print("hanging", file=sys.stderr)
                time.sleep(60)
                print("still alive", file=sys.stderr)
        return G


def environment_with_faults(folder):
    """The environment of a process for which this file is an installed plugin."""
    metadata = folder / "site/faulty_plugin-1.dist-info"
    metadata.mkdir(parents=True)
    (metadata / "METADATA").write_text("Name: faulty_plugin\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[graphpipe.stages]\nfault = faulty_plugin:Fault\n")
    shutil.copy(__file__, metadata.parent)
    return os.environ | {"PYTHONPATH": str(metadata.parent)}
