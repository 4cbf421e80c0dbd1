"""A sweep of 12 jobs over topology, target and lm.scale, beside one build with Kaldi's programs."""

import argparse
import json

from .harness import Bench, add_workload_arguments, megabytes, print_header, print_row, workloads

SWEPT = ["topology=standard,compact", "target=kaldi,wenet", "lm.scale=0.5,1,2"]
LAUNCHERS = ("basic", "joblib")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_workload_arguments(parser)


def run(args: argparse.Namespace, bench: Bench) -> None:
    print_header(
        "Workload",
        "Command",
        "Seconds",
        "Kaldi's time / this",
        "Peak MB",
        "LM parsed",
        "LG built",
        "MB in out",
        "MB in the cache",
    )
    for workload in workloads(args, bench):
        kaldi = bench.peer("kaldi", workload)
        print_row(
            workload.name,
            "Kaldi's programs, one graph",
            kaldi.seconds,
            "1.0",
            round(kaldi.peak_mb),
            1,
            1,
            "",
            "",
        )
        for launcher in LAUNCHERS:
            result = bench.cold(["-m", *workload.settings, *SWEPT, f"hydra/launcher={launcher}"])
            ratio = f"{kaldi.seconds / result.seconds:.1f}"
            counts = [_times_computed(bench, stage) for stage in ("lm_arpa", "LG")]
            counts += [round(megabytes(folder)) for folder in (bench.out, bench.cache)]
            print_row(
                workload.name, f"12 jobs, {launcher}", result.seconds, ratio, round(result.peak_mb), *counts
            )


def _times_computed(bench: Bench, name: str) -> int:
    manifests = [json.loads(path.read_bytes()) for path in bench.out.glob("*/manifest.json")]
    return sum(stage["name"] == name and not stage["cached"] for job in manifests for stage in job["stages"])
