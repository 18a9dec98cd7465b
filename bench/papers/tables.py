"""Tables of finished cases. A cell or count that an unfinished case would change says so."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd

from ambilearn.experiment._report.layout import TextTable
from ambilearn.experiment._significance import paired_p_value, verdict

from .plan import estimator_of, values_in
from .published import Figures
from .store import Case

_UNFINISHED = "unfinished"
_RESULTS = ("win", "tie", "loss")


@dataclass(frozen=True)
class Finished:
    values: pd.DataFrame  # by dataset, setting, method, fold and measure; whole cases only
    cases: list[Case]  # all that the experiment has, finished or not
    n_folds: int

    def planned(self, field: str) -> list[str]:
        return list(dict.fromkeys(getattr(case, field) for case in self.cases))

    def of(self, measure: str) -> pd.DataFrame:
        return self.values[self.values["measure"] == measure].drop(columns="measure")

    def is_whole(self) -> bool:
        return self.values.groupby(["dataset", "setting", "method"]).ngroups == len(self.cases)

    def has_whole_series(self) -> bool:
        """Whether some method has all the settings of a data set, which makes a line to draw."""
        counts = self.values.groupby(["dataset", "method"])["setting"].nunique()
        return bool(counts.max() == len(self.planned("setting")))


def lacking(cases: list[Case], missing: list[tuple[Case, int]]) -> TextTable:
    """Every missing fold, in as few lines as name them exactly."""
    folds: dict[Case, list[int]] = defaultdict(list)
    for case, fold in missing:
        folds[case].append(fold + 1)
    settings: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for case, numbers in folds.items():
        settings[case.dataset, case.method, _ranges(numbers)].append(case.setting)
    n_settings = len({case.setting for case in cases})
    methods: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for (dataset, method, numbers), listed in settings.items():
        named = "all" if len(listed) == n_settings else "; ".join(listed)
        methods[dataset, named, numbers].append(method)
    rows = [[dataset, ", ".join(names), *rest] for (dataset, *rest), names in methods.items()]
    caption = f"Unfinished: {len(folds)} of {len(cases)} cases lack these folds, and are left out."
    return TextTable(caption, ["data set", "methods", "settings", "folds"], rows)


def means(
    caption: str, finished: Finished, measure: str, figures: Figures | None = None
) -> TextTable:
    """A row for each method and a column for each data set, with the published figure."""
    groups = dict(iter(finished.of(measure).groupby(["method", "dataset"])))
    datasets, n_settings = finished.planned("dataset"), len(finished.planned("setting"))

    def cell(method: str, dataset: str) -> str:
        found = groups.get((method, dataset))
        if found is None or found["setting"].nunique() < n_settings:
            return _UNFINISHED
        text = f"{found['value'].mean():.3f}"
        if n_settings == 1:
            text += f" ± {found['value'].std():.3f}"
        if figure := (figures or {}).get((estimator_of(method), dataset)):
            text += f" ({figure:.3f})"
        return text

    rows = [[name, *(cell(name, one) for one in datasets)] for name in finished.planned("method")]
    caption += f", mean of {n_settings} settings" if n_settings > 1 else ""
    caption += "; the published figure is in brackets." if figures else "."
    return TextTable(caption, ["method", *datasets], rows)


def by_setting(caption: str, finished: Finished, measure: str) -> TextTable:
    """A row for each data set and setting, and a column for each method."""
    found = finished.of(measure).groupby(["dataset", "setting", "method"])["value"].mean()
    cells, methods = found.map("{:.3f}".format).to_dict(), finished.planned("method")
    rows = [
        [dataset, *(f"{share:.0%}" for share in values_in(setting).values())]
        + [cells.get((dataset, setting, method), _UNFINISHED) for method in methods]
        for dataset in finished.planned("dataset")
        for setting in finished.planned("setting")
    ]
    header = ["data set", *values_in(finished.cases[0].setting), *methods]
    return TextTable(f"{caption}.", header, rows)


def wins(
    caption: str,
    finished: Finished,
    measure: str,
    pairs: list[tuple[str, str]],
    claims: dict[str, str] | None = None,
) -> Iterator[TextTable]:
    """The wins, ties and losses of each pair's first method, where both have finished."""
    methods = finished.planned("method")
    folds = finished.of(measure).pivot(
        index=["dataset", "setting", "fold"], columns="method", values="value"
    )
    folds, rows = folds.reindex(columns=methods), []
    total = len(finished.planned("dataset")) * len(finished.planned("setting"))
    for first, second in (pair for pair in pairs if set(pair) <= set(methods)):
        differences = (folds[first] - folds[second]).dropna()
        cases = [one.to_numpy() for _, one in differences.groupby(["dataset", "setting"])]
        row = [first, second, f"{len(cases)} of {total}"]
        for overlap in (0, 1 / (finished.n_folds - 1)):
            found = Counter(
                verdict(one.mean(), paired_p_value(one, overlap), 0.05) for one in cases
            )
            row.append("/".join(str(found[result]) for result in _RESULTS))
        rows.append(row + ([claims[estimator_of(second)]] if claims else []))
    header = ["method", "against", "cases", "paired t-test", "corrected t-test"]
    if rows:
        caption += "; wins/ties/losses at 0.05."
        yield TextTable(caption, header + ["published, of 112"] * bool(claims), rows)


def _ranges(numbers: list[int]) -> str:
    """Rising numbers, such as 1, 4, 5 and 6, as "1, 4-6"."""
    starts = [number for number in numbers if number - 1 not in numbers]
    ends = [number for number in numbers if number + 1 not in numbers]
    pairs = zip(starts, ends, strict=True)
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in pairs)
