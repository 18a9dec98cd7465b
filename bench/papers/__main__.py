"""`python -m bench.papers [EXPERIMENT ...]`: the papers' experiments, by default all.

Finished folds are kept in bench/results/papers, and only the others are fitted. After changing a
method's code, forget its folds with `--discard --only METHOD`.
"""

from dataclasses import replace
from pathlib import Path

import click

from . import running, store
from .plan import Plan, estimator_of
from .report import report
from .studies import CASES

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument("names", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--only", default="", metavar="LIST", help="Only these methods or data sets.")
@click.option("--skip", default="", metavar="LIST", help="Not these methods or data sets.")
@click.option("--no-fit", is_flag=True, help="Report the finished folds, and fit nothing.")
@click.option("--discard", is_flag=True, help="Forget the folds that --only names; fit nothing.")
@click.option(
    "--collect",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="Add the folds in another run's results folder; fit nothing.",
)
@click.option("--quick", is_flag=True, help="Stands for --folds 3 --levels 2 --max-rows 200.")
@click.option("--folds", type=click.IntRange(2), help="10 by default.")
@click.option("--levels", type=click.IntRange(2), help="Values of p and epsilon; all by default.")
@click.option("--max-rows", type=click.IntRange(50), help="Use a random sample of larger sets.")
@click.option("--mirflickr", type=_FILE, help="Your copy of Mirflickr.")
@click.option("--soccer-player", type=_FILE, help="Your copy of Soccer Player.")
@click.option("--yahoo-news", type=_FILE, help="Your copy of Yahoo! News.")
@click.option("--jobs", default=1, help="Fits at once; -1 is one for each core.")
@click.option("--results", type=_FOLDER, default=store.FOLDER, help="The folder of finished folds.")
@click.option("--output", type=_FOLDER, default="build/papers", help="For tables and figures.")
def main(
    names: tuple[str, ...],
    only: str,
    skip: str,
    no_fit: bool,
    discard: bool,
    collect: Path | None,
    quick: bool,
    folds: int | None,
    levels: int | None,
    max_rows: int | None,
    mirflickr: Path | None,
    soccer_player: Path | None,
    yahoo_news: Path | None,
    jobs: int,
    results: Path,
    output: Path,
) -> None:
    extra = {"Mirflickr": mirflickr, "Soccer Player": soccer_player, "Yahoo! News": yahoo_news}
    plan = Plan(
        folds=folds or (3 if quick else 10),
        levels=levels or (2 if quick else None),
        max_rows=max_rows or (200 if quick else None),
        own_files=tuple((name, path) for name, path in extra.items() if path),
    )
    if (plan.folds, plan.max_rows) != (10, None):  # other folds must not mix with the usual ones
        if collect:
            raise click.UsageError("--collect takes only runs on ten folds of all rows.")
        results = output / f"{plan.folds}-folds-of-{plan.max_rows or 'all'}-rows"
    if discard and not _listed(only):
        raise click.UsageError("--discard needs --only, with the methods or data sets to forget.")
    # Kept folds of a supplied data set can be discarded or collected without its file.
    known = replace(plan, own_files=tuple((name, Path()) for name in extra))
    plan = _restricted(known if discard or collect else plan, _listed(only), _listed(skip))
    cases = {name: CASES[name](plan) for name in names or CASES}
    wanted = [case for listed in cases.values() for case in listed]
    kept = store.Store(results)
    if discard:
        click.echo(f"Discarded {kept.discard(set(wanted))} cases from {results}.")
        return
    if collect:
        click.echo(f"Added {kept.collect(store.Store(collect), set(wanted))} folds to {results}.")
        return

    click.echo(f"{plan.describe()}. Folds are kept in {results}; reports go to {output}.")
    if absent := [name for name, path in extra.items() if not path]:
        click.echo(f"Not supplied, and so left out: {', '.join(absent)}.")
    failures = 0 if no_fit else running.run(plan, kept, wanted, jobs)
    output.mkdir(parents=True, exist_ok=True)
    for name, listed in cases.items():
        if not listed:
            click.echo(f"\n--only and --skip leave nothing of {name}.")
            continue
        text = report(name, plan, kept, listed, output)
        (output / f"{name}.md").write_text(f"{plan.describe()}.\n\n{text}", encoding="utf-8")
        click.echo(f"\n## {name}\n\n{text}")
    if failures:
        raise click.ClickException(f"{failures} fits failed; their errors are above.")


def _listed(text: str) -> set[str]:
    return {name.strip().lower() for name in text.split(",") if name.strip()}


def _restricted(plan: Plan, only: set[str], skip: set[str]) -> Plan:
    """--only restricts the methods only if it names one, and likewise the data sets."""
    cases = [case for make in CASES.values() for case in make(plan)]
    kinds = {
        "datasets": {case.dataset.lower(): case.dataset for case in cases},
        "estimators": {name.lower(): name for name in (estimator_of(c.method) for c in cases)},
    }
    known = kinds["estimators"] | kinds["datasets"]
    if unknown := (only | skip) - known.keys():
        raise click.UsageError(
            f"--only and --skip take {', '.join(known.values())}; not {', '.join(sorted(unknown))}."
        )
    chosen = {
        kind: frozenset(names[key] for key in (only & names.keys() or names.keys()) - skip)
        for kind, names in kinds.items()
    }
    return replace(plan, **chosen)


if __name__ == "__main__":
    main()
