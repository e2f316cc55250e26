import dataclasses
from itertools import groupby
from pathlib import Path

import click

from agent.api import training
from agent.cli import options
from agent.learning import store
from agent.settings import MAX_UNITS
from ggp.errors import RecordError
from ggp.system.outputs import OutputFile
from ggp.system.quotas import available_cores
from ggp.system.text import printable
from ggp.web.charts import Reading, chart_page, line_chart


@click.command()
@click.argument("game")
@click.option("--seconds", type=options.Seconds(), help="How long to learn.  [default: 60]")
@click.option("--threads", type=options.THREADS, help="All cores by default, and one with --positions.")
@click.option("--export", "target", type=click.Path(path_type=Path), help="Only copy what was learnt to this new file.")
@click.option("--import", "source", type=click.Path(path_type=Path), help="Only take what this file has learnt.")
@click.option("--positions", type=click.IntRange(1), help="Learn from so many, so that a seed repeats on one thread.")
@click.option("--units", type=click.IntRange(1, MAX_UNITS), help="Widen the network.  [default: it grows with time]")
@click.option("--cluster", metavar="ADDRESS", help="Let the workers of this dask scheduler do the work.")
@click.option("--html", type=click.Path(path_type=Path), help="Draw the learning curve in this file.")
@options.seed
@options.as_json
@options.syntax
def train(
    game: str,
    seconds: float | None,
    threads: int | None,
    target: Path | None,
    source: Path | None,
    positions: int | None,
    units: int | None,
    cluster: str | None,
    html: Path | None,
    seed: int | None,
    as_json: bool,
) -> None:
    """Learn a game by self-play. Later matches use what was learnt, if it plays better."""
    if target and source:
        raise click.UsageError("give --export or --import, not both")
    if html and (target or source):
        raise click.UsageError("--html needs a training, which --export and --import do not make")
    loaded, page = options.load_game(game), html and OutputFile(html, "curve")
    if target is not None:
        output = OutputFile(target)
        if (learnt := store.recall(start := training.learning_start(loaded))) is None:
            raise RecordError(f"nothing has been learnt of {printable(loaded.name)} yet")
        done = training.summary(learnt, output.write(store.packed(learnt, start)))
    elif source is not None:
        learnt = store.read(source, start := training.learning_start(loaded))
        own, place = store.recall(start), store.stored_path(start, is_trained=True)
        is_longer = own and training.summary(own, place).positions > training.summary(learnt, place).positions
        if own and is_longer and own.champion >= learnt.champion:
            raise RecordError(
                printable(f"a longer training is stored; first remove {place.name} under {place.parents[1]}")
            )
        done = training.summary(store.keep(learnt, start, is_trained=True), place)
    else:
        threads = threads or (1 if positions else available_cores())
        reports: list[training.Training] = []

        def report(so_far: training.Training) -> None:
            reports.append(so_far)
            if as_json:
                _emit(so_far)
            else:
                options.log.info(_work(so_far) + ("" if so_far.loss is None else f", with a loss of {so_far.loss:.1f}"))

        try:
            given = seconds, threads, report, positions, seed, units, cluster
            reports.append(done := training.train(loaded, *given, curve=as_json or page is not None))
        finally:
            if page and reports:  # after Ctrl-C too
                page.write(_curves(loaded.name, reports).encode(errors="replace"))
    if as_json:
        _emit(done)
        return
    click.echo(printable(f"{_work(done)}, kept in {done.path}"))
    if done.coverage:
        click.echo(f"The blueprint covers {done.coverage:.0%} of its matches.")
    if done.is_used and done.gain is None:
        click.echo("Matches will use it, unless they can solve the game.")
    elif done.gain is None:
        click.echo("It has not been tried yet; the next match does that on its start clock.")
    else:
        click.echo(f"Against the untrained agent in quick matches: {done.gain:+.0f} +/- {done.margin:.0f} goal points.")
        click.echo(
            "Matches will use it." if done.is_used else "That shows no gain, so matches will go on with playouts."
        )


def _emit(done: training.Training) -> None:
    options.emit(dataclasses.asdict(done) | {"path": str(done.path)})


def _curves(name: str, reports: list[training.Training]) -> str:
    reports = list({each.seconds: each for each in reports}.values())  # a trial adds no self-play
    losses = [Reading(each.seconds, each.loss) for each in reports if each.loss is not None]
    measured = (next(alike) for _, alike in groupby(reports, key=lambda each: (each.gain, each.margin)))
    gains = [Reading(each.seconds, each.gain, *[each.margin or 0] * 2) for each in measured if each.gain is not None]
    shares = [Reading(each.seconds, 100 * each.coverage) for each in reports if each.coverage]
    curves = {
        "Loss, in goal points": losses,
        "Gain over the untrained agent, in goal points, with two standard errors": gains,
    } | ({"Matches that the blueprint covers, in percent": shares} if shares else {})
    charts = (line_chart(caption, "seconds of self-play", readings) for caption, readings in curves.items())
    return chart_page(f"Learning {printable(name)}", [f"<p>{_work(reports[-1])}.</p>", *charts])


def _work(done: training.Training) -> str:
    return f"{done.positions:,} positions in {done.seconds:,.0f} s of self-play"
