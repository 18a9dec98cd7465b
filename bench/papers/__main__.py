"""`python -m bench.papers [EXPERIMENT ...]`: rerun the papers' experiments, by default all.

Finished folds are kept in the output folder, so the same command resumes. Delete the folder after
changing a method's code.
"""

from pathlib import Path

import click

from ambilearn.experiment._report.text import to_markdown

from . import experiments
from .plan import METHODS, REAL, UCI, NothingChosen, Plan

EXPERIMENTS = ["real", "clapll", "others", "grouped", "sensitivity", "generated"]
_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(EXPERIMENTS))
@click.option("--quick", is_flag=True, help="Stands for --folds 3 --levels 2 --max-rows 200.")
@click.option("--folds", type=click.IntRange(2), help="10 by default.")
@click.option("--levels", type=click.IntRange(2), help="Values of p and epsilon; 7 by default.")
@click.option("--max-rows", type=click.IntRange(50), help="Use a random sample of larger sets.")
@click.option("--only", default="", metavar="LIST", help="Only these methods or data sets.")
@click.option("--mirflickr", type=_FILE, help="Your copy of Mirflickr.")
@click.option("--soccer-player", type=_FILE, help="Your copy of Soccer Player.")
@click.option("--yahoo-news", type=_FILE, help="Your copy of Yahoo! News.")
@click.option("--jobs", default=-1, help="Folds at once; by default one a core.")
@click.option("--output", type=click.Path(file_okay=False, path_type=Path), default="build/papers")
def main(
    names: tuple[str, ...],
    quick: bool,
    folds: int | None,
    levels: int | None,
    max_rows: int | None,
    only: str,
    mirflickr: Path | None,
    soccer_player: Path | None,
    yahoo_news: Path | None,
    jobs: int,
    output: Path,
) -> None:
    extra = {"Mirflickr": mirflickr, "Soccer Player": soccer_player, "Yahoo! News": yahoo_news}
    plan = Plan(
        output=output,
        folds=folds or (3 if quick else 10),
        levels=levels or (2 if quick else 7),
        max_rows=max_rows or (200 if quick else None),
        jobs=jobs,
        own_files={name: path for name, path in extra.items() if path},
        only=frozenset(name.strip().lower() for name in only.split(",") if name.strip()),
    )
    known = [*METHODS, *REAL, *UCI, *plan.own_files]
    if unknown := plan.only - {name.lower() for name in known}:
        raise click.UsageError(f"--only takes {', '.join(known)}; not {', '.join(unknown)}.")
    click.echo(f"{plan.describe()}. Reports and figures go to {output}.")
    if absent := [name for name in extra if name not in plan.own_files]:
        click.echo(f"Not supplied, and so left out: {', '.join(absent)}.")
    for name in names or EXPERIMENTS:
        try:
            text = "\n".join(map(to_markdown, getattr(experiments, name)(plan)))
        except NothingChosen:
            click.echo(f"\n--only leaves nothing of {name} to run.")
            continue
        (output / f"{name}.md").write_text(f"{plan.describe()}.\n\n{text}", encoding="utf-8")
        click.echo(f"\n{text}")


if __name__ == "__main__":
    main()
