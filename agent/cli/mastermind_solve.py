import gzip
import json
import time
from pathlib import Path

import click

from agent.cli import mastermind_options as options
from agent.mastermind.codes import MastermindError, Space
from agent.mastermind.terminal import painted, say

MAX_EXACT, MAX_WITH_WIDTH = 8_000, 50_000  # codes; the search holds a byte for each pair of them


@click.command()
@options.size
@click.option("--max-guesses", type=click.IntRange(1), help="No secret may take more.")
@click.option(
    "--width",
    type=click.IntRange(1),
    help="Try only this many of the most promising guesses at each turn. It is far quicker, but proves nothing.",
)
@click.option(
    "--output",
    type=click.Path(path_type=Path),
    help="Write the strategy as JSON to this new file, compressed if its name ends in .gz.",
)
@options.as_json
def solve(
    max_guesses: int | None, width: int | None, output: Path | None, as_json: bool, **given: options.Value
) -> None:
    """Search afresh for a strategy with the least total number of guesses."""
    from agent.mastermind.solver import Solver  # these are slow to import
    from ggp.system.outputs import OutputFile

    space, report = options.space_of(given), options.progress_printer()
    if len(space) > (MAX_WITH_WIDTH if width else MAX_EXACT):
        raise MastermindError(
            f"{len(space):,} codes are too many; the limit is {MAX_EXACT:,}, or {MAX_WITH_WIDTH:,} with --width"
        )
    file = output and OutputFile(output)
    Solver(Space(2, 2)).plan()  # compiles or loads the kernels, which is not part of the search
    started = time.monotonic()
    plan = Solver(space).plan(
        width,
        max_guesses,
        progress=lambda share, best: report(f"{share:.0%} of the first guesses; best total so far: {best or 'none'}"),
    )
    if plan is None:
        among = f" of width {width}" if width else ""
        raise MastermindError(f"no strategy{among} finds every secret within {max_guesses} guesses")
    seconds, total, mean = time.monotonic() - started, plan.total, plan.total / len(space)
    if file and output:
        document = plan.encoded(space, max_guesses)
        file.write(gzip.compress(document, mtime=0) if output.suffix == ".gz" else document)
    if as_json:
        say(
            json.dumps(
                {"total": total, "worst": plan.worst, "mean": mean, "seconds": seconds, "proven": plan.is_proven}
            )
        )
    else:
        say(f"total {total:,}, mean {mean:.4f}, worst {plan.worst}, first guess {painted(space, plan.tree.guess)}")
        say(f"proved optimal in {seconds:.2f} s" if plan.is_proven else f"found in {seconds:.2f} s; not proven optimal")
