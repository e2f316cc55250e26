import time

import click

from agent.cli import options
from ggp.game import ENGINES
from ggp.match.bench import CUT_OFF, benchmark
from ggp.system.text import printable


@click.command()
@click.argument("game")
@click.option("--engine", type=click.Choice(ENGINES), default="auto", show_default=True)
@click.option("--seconds", type=options.Seconds(), default=3, show_default=True, help="How long to measure.")
@click.option("--threads", type=options.THREADS, default=1, show_default=True)
@click.option(
    "--policy",
    type=click.Choice(["uniform", "decisive"]),
    default="uniform",
    show_default=True,
    help="decisive takes a win when it sees one, as the search's playouts do.",
)
@click.option("--tape", is_flag=True, help="Measure the gate tape, and make no native code.")
@options.seed
@options.as_json
@options.syntax
def bench(
    game: str,
    engine: str,
    seconds: float,
    threads: int,
    policy: str,
    tape: bool,
    seed: int | None,
    as_json: bool,
) -> None:
    """Measure random playouts a second."""
    started = time.monotonic()
    loaded = options.load_game(game, engine)
    result = benchmark(loaded, started, seconds, threads, seed, decisive=policy == "decisive", native=not tape)
    if (result.threads, result.policy) != (threads, policy):
        options.log.warning("the interpreter runs uniform playouts on one thread")
    if result.cut_off:
        options.log.warning(CUT_OFF)
    if as_json:
        options.emit(result)
        return
    goals = printable(", ".join(f"{role} {goal:.2f}" for role, goal in result.mean_goals.items()))
    how = f"{result.engine}, {result.code}" if result.code else result.engine
    click.echo(f"{result.playouts_per_second:,.1f} playouts a second ({how}; threads: {result.threads})")
    click.echo(f"mean length {result.mean_length:.2f}; mean goals: {goals}")
    click.echo(f"playing out after {result.setup_seconds:.2f} s")
