"""AutoPL: chooses its kernels and their settings from the candidate sets alone."""

from .._auto.single_label.candidate_model import AutoCandidateModel


class AutoPL(AutoCandidateModel):
    """A partial-label classifier that tunes itself without any true label.

    1. Rows are compared in up to four spaces. In each, a search on a sample finds the width and
       the ridge of a kernel regression whose held-out scores suit the candidates best.
    2. The kernels disambiguate together. Each row's confidences move towards what the other rows
       predict for it, so that no row confirms its own guess.
    3. Where some labels tend to come together, a frequent one would swallow its rarer companions.
       The classes' mass is then corrected, if the held-out scores explain the sets as well with it.
    4. The kernels' scores s_k are blended into ``softmax(sum_k w_k s_k(x))``. The weights w >= 0
       are those under which the held-out scores make the candidate sets likeliest.
       They are then softened, as far as false candidates are the labels that a row resembles.
    5. If each row has one label, boosted trees join the blend of a table, and it is fitted together
       with the rates at which labels are flipped. Where small kernels do as well beside the trees,
       ``mode="auto"`` takes those, in the approximate mode.

    The search costs about forty small fits. Each useful kernel then gets one fit to all m rows:
    O(m^3) in the exact mode, and linear in m in the approximate mode. Sparse rows stay sparse.

    Parameters
    ----------
    $spaces
    $kernel_mode
    $landmarks
    noise : {None, "auto"}, default=None
        "auto" allows for wrong labels. The model then learns without the candidates of the rows
        that look wrongly labelled, and `transduction_` and `label_distributions_` may leave them.
    random_state : int, RandomState or None, default=0
        Draws the sample, the folds and the landmarks.
    $verbose

    Attributes
    ----------
    $disambiguation
        It comes from the held-out scores, so it can rank rows for review.
    confidences_ : ndarray of shape (m,)
        The probability that `transduction_` is right. It includes the doubt.
    doubts_ : ndarray of shape (m,)
        Each training row's held-out probability that none of its candidates is true. Above 0.5
        the row looks wrongly labelled. For a verified row it is 0 or 1.
    suggestions_ : ndarray of shape (m,)
        Each training row's likeliest label, candidate or not.
    wrong_share_ : ndarray of shape (2,)
        The least and the greatest share of the labels that is likely to be wrong. Only if at least
        50 rows have a label, and hardly any has several.
    trials_ : dict of ndarray
        For ``pandas.DataFrame``. Each model tried: its settings, the rows it was tried on, its
        held-out `candidate_coverage` and `approximate_accuracy`, its `weight` in the blend, and its
        `influence`: its share of the blended scores' spread. `scaling` names the space, whose
        kernel is ``exp(-D / (2 bandwidth^2 mean D))``; an explicit scaling is called "given". The
        last rows are the kernels, and any trees, that were fitted to all the data.
    summary_ : str
        The choice and its reasons, in a few lines.
    mode_ : {"exact", "approximate"}

    Notes
    -----
    The procedure is this library's own. See docs/how-it-works/automatic.md.

    $example AutoPL
    """

    takes_parts = True
