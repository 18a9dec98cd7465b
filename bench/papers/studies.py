"""The cases of each experiment. Experiments that fit the same models share a study's file."""

from collections.abc import Callable

from . import emc_fits, published
from .partial_fits import REAL
from .plan import Plan
from .store import Case

_RIVALS = ["LSBCMM", "PLECOC", "LALO", "PLAGGD"]
_PLSRD_PAPER = ["PLSRD", "PLKNN", *(name + form for name in _RIVALS for form in ("", " paper"))]
_CLAPLL_PAPER = list(dict.fromkeys(method for method, _ in published.CLAPLL_TABLE_5))
_EMC_PAPER = [
    *("EMC", "EMC labelled only", "SLRM", "SLRM tuned", "SLRM labelled only"),
    *("FaIE", "FaIE tuned", "KernelRidge", "Frequency"),
]
SWEEPS = {
    "ridge": [0.0005, 0.005, 0.05, 0.5, 5],
    "graph_weight": [0.001, 0.01, 0.1, 1, 10, 100],
    "sparsity": [0.005, 0.01, 0.05, 0.1, 0.5, 1],
}


def _on_real_data(study: str, methods: list[str]) -> Callable[[Plan], list[Case]]:
    return lambda plan: plan.cases(study, [*REAL, *dict(plan.own_files)], [""], methods)


def _sensitivity(plan: Plan) -> list[Case]:
    methods = [f"PLSRD {name}={value}" for name, values in SWEEPS.items() for value in values]
    return plan.cases("sensitivity", ["Lost", "MSRCv2"], [""], methods)


def _convergence(plan: Plan) -> list[Case]:
    return plan.cases("convergence", ["Lost", "MSRCv2"], [""], ["PLSRD"])


def _generated(plan: Plan) -> list[Case]:
    settings = [f"p={p} r={r}" for p in plan.shares(7) for r in (1, 2, 3)]
    settings += [f"p=1 r=1 epsilon={epsilon}" for epsilon in plan.shares(7)]
    return plan.cases("generated", ["Deter", "Vehicle", "Segment", "Usps"], settings, _PLSRD_PAPER)


def _clapll_generated(plan: Plan) -> list[Case]:
    settings = [f"p={p} r={r}" for p in plan.shares(8) for r in range(1, 6)]
    return plan.cases("clapll-generated", ["Ecoli", "Movement", "CTG"], settings, _CLAPLL_PAPER)


def _few_rows(plan: Plan) -> list[Case]:
    settings = [f"labelled={rows} removed={share}" for rows in (0.1, 0.2) for share in (0, 0.3)]
    return plan.cases("few-rows", emc_fits.SETS, settings, _EMC_PAPER)


CASES: dict[str, Callable[[Plan], list[Case]]] = {
    "real": _on_real_data("real", _PLSRD_PAPER),
    "clapll": _on_real_data("real", _CLAPLL_PAPER),
    "others": _on_real_data("real", ["AutoPL", "SURE"]),
    "grouped": _on_real_data("grouped", ["PLSRD"]),
    "sensitivity": _sensitivity,
    "convergence": _convergence,
    "generated": _generated,
    "clapll-generated": _clapll_generated,
    "few-rows": _few_rows,
}


def count_folds(plan: Plan, case: Case) -> int:
    single = case.study == "convergence" or case.dataset in emc_fits.WITH_OWN_SPLIT
    return 1 if single else plan.folds
