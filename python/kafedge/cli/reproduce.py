"""`kafedge reproduce`."""

import json
import os
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import click

from kafedge import _native, files
from kafedge.cli.inputs import protect_inputs
from kafedge.cli.options import json_option, names, output_option
from kafedge.cli.output import note
from kafedge.errors import KafedgeError
from kafedge.progress import progress
from kafedge.reproduce import (
    PROTOCOL,
    Figures,
    Outcome,
    effort,
    published_runs,
    rerun_all,
    run_default_model,
)

_SYMBOLS = {
    "regularization": "lambda",
    "ald_threshold": "nu",
    "step_size": "eta",
    "radius": "radius",
}
_HEADER = (
    "filter",
    "order",
    "settings",
    "centres",
    "RMSE",
    "Score",
    "early-on time-late",
    "seconds",
    "",
)


@click.command()
@click.option(
    "--table",
    "tables",
    metavar="A.5",
    multiple=True,
    callback=names,
    help="Only these tables, from A.5 to A.8.",
)
@click.option(
    "--filter",
    "filters",
    metavar="NAME",
    multiple=True,
    callback=names,
    help="Only these filters, such as ans-qkrls.",
)
@click.option(
    "--threads",
    type=click.IntRange(0, 1024),
    default=0,
    metavar="N",
    help="Runs at a time; the default is one a core.",
)
@output_option(None, "Also draw the paper's comparisons, with the default model, as a web page.")
@json_option
def command(
    tables: list[str] | None,
    filters: list[str] | None,
    threads: int,
    output: Path | None,
    as_json: bool,
) -> None:
    """Rerun Tables A.5 to A.8 of Karatzinis et al., and print our figures beside theirs.

    The exit status is 1 if a run that should match does not.
    """
    protect_inputs([output], "FD001")
    runs = published_runs()
    tables = _chosen("table", tables, [run.table for run in runs])
    filters = _chosen("filter", filters, [run.filter for run in runs])
    runs = [run for run in runs if run.table in tables and run.filter in filters]

    start = time.perf_counter()
    _native.set_threads(1)  # whole runs share the cores better than their matrix products do
    with progress(f"Rerunning {len(runs)} runs", sum(map(effort, runs))) as advance:
        outcomes = rerun_all(runs, threads or os.cpu_count() or 1, advance)
    seconds = time.perf_counter() - start

    verdicts = Counter(outcome.verdict for outcome in outcomes)
    paper_seconds = sum(run.paper.seconds for run in runs)
    if as_json:
        summary = {
            "runs": [outcome.to_json() for outcome in outcomes],
            "reproducible": sum(run.caveat is None for run in runs),
            "matched": verdicts["match"],
            "seconds": seconds,
            "paper_seconds": paper_seconds,
            "protocol": PROTOCOL,
        }
        click.echo(json.dumps(summary, indent=2))
    else:
        click.echo("\n".join(_tables(outcomes)))
        click.echo(f"{len(runs)} runs: " + ", ".join(f"{n} {word}" for word, n in verdicts.items()))
        click.echo(f"{seconds:.1f} s here; {paper_seconds:,.0f} s in the paper, on other hardware.")
        click.echo(PROTOCOL)
    if output:
        from kafedge.report.paper import render

        files.write_atomically(output, render(outcomes, run_default_model()).encode())
        note(f"Saved {output}")
    if verdicts["MISMATCH"]:
        raise click.ClickException(f"{verdicts['MISMATCH']} of the runs should match, and do not")


def _chosen(what: str, wanted: list[str] | None, known: list[str]) -> list[str]:
    def plain(name: str) -> str:
        return "".join(filter(str.isalnum, name)).lower()

    spellings = {plain(name): name for name in known}
    if unknown := [name for name in wanted or () if plain(name) not in spellings]:
        raise KafedgeError(
            f"the paper has no {what} {unknown[0]!r}; it has {', '.join(spellings.values())}"
        )
    return [spellings[plain(name)] for name in wanted or known]


def _tables(outcomes: Sequence[Outcome]) -> Iterator[str]:
    for (table, scaling), group in groupby(outcomes, lambda o: (o.run.table, o.run.scaling)):
        rows = [_HEADER, *map(_cells, group)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield f"Table {table}, {scaling} scaling: ours (the paper's)"
        for row in rows:
            yield "  ".join(map(str.ljust, row, widths)).rstrip()
        yield ""


def _cells(outcome: Outcome) -> Sequence[str]:
    def texts(f: Figures) -> list[str]:
        counts = f"{f.early}-{f.on_time}-{f.late}"
        return [str(f.centers), f"{f.rmse:.2f}", f"{f.score:.2f}", counts, f"{f.seconds:.2f}"]

    run = outcome.run
    settings = " ".join(
        f"{symbol}={run.params[name]:.3g}"
        for name, symbol in _SYMBOLS.items()
        if name in run.params
    )
    pairs = map("{} ({})".format, texts(outcome.ours), texts(run.paper))
    return [run.filter, run.order, settings, *pairs, outcome.verdict]
