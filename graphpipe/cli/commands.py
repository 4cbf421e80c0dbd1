"""Calls the library for a command line, and prints what comes back."""

import sys
from dataclasses import replace
from importlib.metadata import version

from graphpipe import api
from graphpipe.config.compose import config_errors
from graphpipe.config.loader import Loader
from graphpipe.engine.record import RunRecord
from graphpipe.errors import ConfigError

from .arguments import Request, flag_parser, parse_request
from .cache import cache_command
from .completion import complete
from .help import help_text
from .second_core import compiling_on_second_core
from .summary import SAMPLE_NOTICE, changes_text, preview_text, short_path, summary_text


def dispatch(words: list[str]) -> int:
    """Returns the exit status."""
    request = parse_request(words)
    flags = request.flags
    if flags.version:
        print(f"graphpipe {version('graphpipe-asr')}")
    elif flags.help or not words or request.command == "help":
        print(help_text(request.source), file=sys.stdout if words else sys.stderr)
        return 0 if words else 2
    elif flags.shell_completion:
        complete(request)
    elif flags.cfg or flags.info or flags.hydra_help:
        _answer_hydra_flag(_with_saved_run(request))
    elif request.command == "transcribe":
        raise ConfigError(
            "transcribe must be the first word.", "For example: graphpipe transcribe graph a.wav"
        )
    elif request.command == "cache":
        return cache_command(request)
    else:
        return _run(_with_saved_run(request))
    return 0


def _with_saved_run(request: Request) -> Request:
    if request.command != "rerun":
        return request
    if len(request.arguments) != 1:
        raise ConfigError("rerun takes one folder.", "For example: graphpipe rerun graph out=again")
    command, source = request.source.on_top_of(request.arguments[0])
    return replace(request, command=command, source=source, arguments=[])


def _answer_hydra_flag(request: Request) -> None:
    loader, flags = Loader(request.source), request.flags
    flags.overrides = loader.overrides(request.settings)
    with config_errors():
        if flags.cfg:
            loader.app().show_cfg(request.source.name, flags.overrides, flags.cfg, None, flags.resolve)
        elif flags.info:
            loader.app().show_info(flags.info, request.source.name, flags.overrides)
        else:
            loader.app().hydra_help(None, flag_parser(), flags)


def _run(request: Request) -> int:
    if request.flags.multirun:
        return _sweep(request)
    command, settings, source = request.command, request.settings, request.source
    try:
        if request.flags.dry_run:
            steps = api.dry_run(*settings, command=command, config=source, arguments=request.arguments)
            print(preview_text(steps))
            return 0
        with compiling_on_second_core():
            record = api.run(command, *settings, config=source, arguments=request.arguments)
    except api.ConfigIsSweep:
        return _sweep(request)
    _print_printouts(record)
    # A command that writes no files may be printing a drawing or a table, so it has stdout to itself.
    if record.out:
        print(summary_text(record, request.flags.verbose))
    if record.changed_inputs:
        print(changes_text(record), file=sys.stdout if record.out else sys.stderr)
    if record.used_sample:
        print(SAMPLE_NOTICE, file=sys.stdout if record.out else sys.stderr)
    return int(record.failed)


def _sweep(request: Request) -> int:
    from graphpipe.sweeps.job import CSV_NAME, PAGE_NAME
    from graphpipe.sweeps.table import table_text

    result = api.sweep(
        *request.settings,
        command=request.command,
        config=request.source,
        arguments=request.arguments,
        dry_run=request.flags.dry_run,
    )
    for job in result.jobs:
        if job.preview or (job.record and job.record.printouts and not job.record.out):
            print(f"job {job.number}:", *(f"{key}={value}" for key, value in job.swept.items()))
            _print_printouts(job.record) if job.record else print(preview_text(job.preview))
    if result.out:
        print(table_text(result.jobs))
        print(f"out: {short_path(result.out)} ({CSV_NAME}, {PAGE_NAME} and a folder for each job)")
    records = [job.record for job in result.jobs if job.record]
    for change in sorted({line for record in records for line in changes_text(record).splitlines()}):
        print(change)
    if any(record.used_sample for record in records):
        print(SAMPLE_NOTICE)
    if result.failed:
        failed = sum(job.failed for job in result.jobs)
        print(f"graphpipe: {failed} of {len(result.jobs)} jobs failed.", file=sys.stderr)
    return int(result.failed)


def _print_printouts(record: RunRecord) -> None:
    for printout in record.printouts:
        print(printout.text.rstrip("\n"))
