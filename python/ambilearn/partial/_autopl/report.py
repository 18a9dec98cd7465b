"""What AutoPL tried and why the winners won, as a table and in words."""

import numpy as np

from ..._utils.types import Array, Floats, Mask
from .trial import Trial, held_out_coverage, held_out_merit


def tabulate(trials: list[Trial], weights: dict[Trial, float]) -> dict[str, Array]:
    """Return one entry a trial in each column."""
    shares = _influence(weights)
    columns = {
        "model": [trial.name for trial in trials],
        "scaling": [trial.scaling or "given" for trial in trials],
        "bandwidth": [trial.bandwidth for trial in trials],
        "ridge": [trial.ridge for trial in trials],
        "rows": [len(trial.held_out) for trial in trials],
        "candidate_coverage": [held_out_coverage(t.held_out, t.candidates) for t in trials],
        "approximate_accuracy": [trial.merit for trial in trials],
        "weight": [weights.get(trial, 0.0) for trial in trials],
        "influence": [shares.get(trial, 0.0) for trial in trials],
    }
    return {name: np.array(values) for name, values in columns.items()}


def summarize(
    n_searched: int, weights: dict[Trial, float], blended: Floats, candidates: Mask
) -> str:
    """Say how the choice was made. `blended` holds the blend's held-out probabilities."""
    lines = [
        f"Of {n_searched} kernel settings, the best by leave-one-out approximate accuracy went on.",
        "This blend of held-out predictions made the candidate sets likeliest:",
    ]
    for trial, share in sorted(_influence(weights).items(), key=lambda pair: -pair[1]):
        settings = f"{trial.scaling or 'given'} scaling"
        if trial.name == "kernel":
            settings += f", bandwidth {trial.bandwidth:g}, ridge {trial.ridge:g}"
        coverage = held_out_coverage(trial.held_out, candidates)
        lines.append(f"  {share:4.0%} {trial.name} ({settings}): coverage {coverage:.3f}")
    lines.append(
        f"Together: coverage {held_out_coverage(blended, candidates):.3f} (the commonest candidate "
        f"alone: {candidates.mean(axis=0).max():.3f}), approximate accuracy "
        f"{held_out_merit(blended, candidates):.3f}."
    )
    return "\n".join(lines)


def _influence(weights: dict[Trial, float]) -> dict[Trial, float]:
    """Return each model's share of the blend. Flat scores count for nothing, at any weight."""
    pulls = {trial: weight * trial.held_out.std(axis=1).mean() for trial, weight in weights.items()}
    total = sum(pulls.values()) or 1.0
    return {trial: float(pull / total) for trial, pull in pulls.items()}
