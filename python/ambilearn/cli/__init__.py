"""The `ambilearn` command. Modules here import the library inside functions, so help is quick."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from .. import __version__
from ._compare import compare
from ._evaluate import evaluate
from ._inspect import info, methods
from ._labelling import complete, disambiguate
from ._predicting import fit, predict


class _Mistake(click.ClickException):
    exit_code = 2


@contextmanager
def _plain_errors() -> Iterator[None]:
    """A user's mistake gives one line and exit status 2."""
    try:
        yield
    except (click.exceptions.NoArgsIsHelpError, BrokenPipeError):
        raise
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "ambilearn"
        raise _Mistake(f"{_line(error.format_message())}\nSee '{command} --help'.") from error
    except (ValueError, OSError, ImportError, MemoryError) as error:
        raise _Mistake(_line(str(error) or type(error).__name__)) from error


@contextmanager
def _plain_warnings() -> Iterator[None]:
    """A warning gives one line, however many folds raise it."""
    shown = set()

    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        if (line := _line(str(message))) not in shown:
            shown.add(line)
            click.echo(f"Warning: {line}", err=True)

    with warnings.catch_warnings():
        warnings.simplefilter("always", UserWarning)
        warnings.showwarning = show
        yield


def _line(message: str) -> str:
    return " ".join(message.split())


class _Commands(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with _plain_errors():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _plain_errors(), _plain_warnings():
            return super().invoke(ctx)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(
    "ambilearn",
    cls=_Commands,
    commands=[info, disambiguate, complete, fit, predict, evaluate, compare, methods],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="ambilearn")
def main() -> None:
    """Learn from ambiguous labels: partial-label, multi-label, and bags of instances.

    \b
    Examples:
      ambilearn evaluate
      ambilearn disambiguate birds.csv --labels species --id ring -o answers.csv
      ambilearn compare lost.mat MSRCv2.mat --methods plsrd,ipal --report report.html
    """
