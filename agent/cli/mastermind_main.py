"""Starts the `mastermind` command."""

from agent.cli.interrupts import handling_interrupts


def main() -> None:
    with handling_interrupts():  # before the imports, which take long enough to be interrupted
        from agent.cli.mastermind_commands import mastermind
        from agent.cli.running import run

        run(mastermind, "mastermind")


if __name__ == "__main__":
    main()
