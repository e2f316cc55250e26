import json
import time
from pathlib import Path

import click

from agent.cli import mastermind_options as options
from agent.mastermind.codes import Space


@click.command()
@options.size
@click.option("--max-guesses", type=click.IntRange(1), help="No secret may take more.")
@click.option("--output", type=click.Path(path_type=Path), help="Write the strategy as JSON to this new file.")
@options.as_json
def solve(max_guesses: int | None, output: Path | None, as_json: bool, **given: options.Value) -> None:
    """Search afresh for a strategy with the least total number of guesses."""
    from agent.mastermind.solver import Solver  # these are slow to import
    from ggp.files import check_output, replace_file

    space, report = options.space_of(given), options.progress_printer()
    if output is not None:
        check_output(output)
    Solver(Space(2, 2)).strategy()  # compiles or loads the kernel, which is not part of the search
    started = time.monotonic()
    solver = Solver(
        space,
        lambda share, best: report(f"{share:.0%} of the first guesses; best total so far: {best or 'none'}"),
    )
    found = solver.strategy(max_guesses)
    seconds, total = time.monotonic() - started, found["total"]
    if as_json:
        click.echo(
            json.dumps({"total": total, "worst": found["worst"], "mean": total / len(space), "seconds": seconds})
        )
    else:
        click.echo(
            f"total {total:,}, mean {total / len(space):.4f}, worst {found['worst']}, "
            f"first guess {found['tree']['guess']}"
        )
        click.echo(f"proved optimal in {seconds:.2f} s")
    if output is not None:
        replace_file(output, json.dumps(found, separators=(",", ":")).encode() + b"\n")
