"""`python -m bench [SUITE ...]`: measure, print each figure beside its target, and fail on a miss.

A suite is a module in `bench/suites` whose `run()` yields `Result`s. Without arguments, all run
but those that set `SLOW = True`.
"""

import pkgutil
from importlib import import_module

import click

import ambilearn

from . import records, suites, timing

NAMES = [module.name for module in pkgutil.iter_modules(suites.__path__)]


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--repeats", default=timing.REPEATS, show_default=True, type=click.IntRange(1))
@click.option("--record", is_flag=True, help="Keep the figures in bench/results.")
def main(names: tuple[str, ...], repeats: int, record: bool) -> None:
    timing.REPEATS = repeats
    ambilearn.show_versions()
    click.echo(f"{'machine':>12}: {records.machine()}")
    missed = 0
    for name in names or NAMES:
        suite = import_module(f".{name}", suites.__name__)
        if not names and getattr(suite, "SLOW", False):
            click.echo(f"\n{name}: slow, so it runs only when named")
            continue
        click.echo(f"\n{name}")
        results = []
        for result in suite.run():
            click.echo(format_line(result))
            results.append(result)
        missed += sum(not result.met for result in results)
        if record:
            records.save(name, results, repeats)
    if missed:
        raise SystemExit(f"\n{missed} target(s) missed")


def format_line(result: timing.Result) -> str:
    target = result.target.replace("≥", ">=").replace("≤", "<=")  # for any terminal
    verdict = f"{target} {'ok' if result.met else 'MISSED'}" if target else ""
    figure = f"{result.value:>9.4g} {result.measure}"
    return f"  {result.subject:<38}{figure:<42}{verdict:<17}{result.detail}".rstrip()


if __name__ == "__main__":
    main()
