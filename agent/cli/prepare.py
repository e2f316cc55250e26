import click

from ggp.game import compile_everything


@click.command()
def prepare() -> None:
    """Compile all kernels now, as for a container's image. Else each is compiled when it is first needed."""
    compile_everything()
    click.echo("All kernels are compiled.")
