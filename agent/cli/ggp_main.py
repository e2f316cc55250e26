"""Starts the `ggp` command."""

from agent.cli.interrupts import handling_interrupts


def main() -> None:
    with handling_interrupts():  # before the imports, which take long enough to be interrupted
        from agent.cli.ggp_commands import ggp
        from agent.cli.running import run

        run(ggp, "ggp")


if __name__ == "__main__":
    main()
