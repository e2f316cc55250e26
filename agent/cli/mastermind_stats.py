import json

import click

from agent.cli import mastermind_options as options
from agent.mastermind.strategies import HEURISTICS, default_name, histogram, make_strategy

BAR_WIDTH = 50
COMPARED_UP_TO = 3_000  # codes


@click.command()
@options.size
@options.strategy
@options.seed
@options.as_json
def stats(as_json: bool, **given: options.Value) -> None:
    """Play every secret and draw the histogram. Without --strategy, the others are compared below it."""
    space, rng, report = options.space_of(given), options.rng_of(given), options.progress_printer()

    def summary(name: str) -> dict[str, options.Value]:
        counts = histogram(
            space,
            make_strategy(name, space, rng),
            lambda found: report(f"{found:,} of {len(space):,} secrets"),
        )
        total = sum(guesses * secrets for guesses, secrets in counts.items())
        drawn = {guesses: counts[guesses] for guesses in range(1, max(counts) + 1)}
        return {
            "strategy": name,
            "total": total,
            "mean": total / len(space),
            "worst": max(counts),
            "histogram": drawn,
        }

    result = summary(given["strategy"] or default_name(space))
    if as_json:
        click.echo(json.dumps(result))
        return
    click.echo(f"Guesses over all {len(space):,} secrets, by {result['strategy']}:")
    for guesses, secrets in result["histogram"].items():
        click.echo(f"{guesses:3} {secrets:7,} {'#' * -(-BAR_WIDTH * secrets // max(result['histogram'].values()))}")
    others = (
        [] if given["strategy"] or len(space) > COMPARED_UP_TO else [n for n in HEURISTICS if n != result["strategy"]]
    )
    click.echo(f"\n{'strategy':12}{'total':>9}{'mean':>8}{'worst':>7}")
    for row in (result, *map(summary, others)):
        click.echo(f"{row['strategy']:12}{row['total']:9,}{row['mean']:8.3f}{row['worst']:7}")
