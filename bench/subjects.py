"""The benchmark pages: which suites each one holds, and the figures that it opens with."""

from dataclasses import dataclass
from fnmatch import fnmatch
from typing import NamedTuple


class Headline(NamedTuple):
    """One result of a suite, found by its subject and measure, and said in plain words."""

    suite: str
    subject: str
    measure: str
    meaning: str
    with_detail: bool = False


@dataclass(frozen=True)
class Subject:
    page: str
    title: str
    suites: str  # names or patterns, with spaces between them, in the order of the page
    headlines: list[Headline]

    def among(self, names: list[str]) -> list[str]:
        return [name for own in self.suites.split() for name in names if fnmatch(name, own)]


SUBJECTS = [
    Subject(
        "candidates.md",
        "Candidate labels",
        "autopl_accuracy calibration partial_accuracy plwrapper",
        [
            Headline("autopl_accuracy", f"AutoPL, {name}", "accuracy", f"AutoPL on {name}")
            for name in ("lost", "MSRCv2", "BirdSong", "FG-NET")
        ],
    ),
    Subject(
        "wrong-labels.md",
        "Wrong labels",
        "wrong_labels autopl_noise",
        [
            Headline(
                "wrong_labels",
                f"{name}, uniform",
                "% wrong after repair",
                f"AutoPL on {name}, with 15% of the labels flipped",
            )
            for name in ("adult", "churn", "covertype", "phoneme", "thyroid")
        ],
    ),
    Subject(
        "votes.md",
        "Votes and their sources",
        "votes votes_features votes_generated ratings tag_votes sources* more_votes votes_speed",
        [
            Headline("votes", "13 sets of people", "right", "13 sets of votes by people", True),
            Headline("votes", "8 sets of models", "right", "8 sets of votes by models", True),
            Headline("votes", "5 sets of rules", "right", "5 sets of votes by rules", True),
            Headline("sources", "other sets", "of intervals hold", "A source's accuracy", True),
            Headline(
                "more_votes",
                "the four sets",
                "points over four on every row",
                "Four votes a row on average, placed by `--more-votes`",
            ),
            Headline(
                "votes_speed",
                "AutoVote, a million votes",
                "x faster than crowd-kit",
                "AutoVote on a million votes",
            ),
        ],
    ),
    Subject(
        "audits.md",
        "The promises of an audit",
        "audit* shares",
        [
            Headline(
                "audits", "trec", "of the 95% intervals hold", "The labels' accuracy, on TREC"
            ),
            Headline(
                "audits", "semeval", "of draws keep the promise of .9", "Accepted rows, on SemEval"
            ),
            Headline(
                "audit_new_rows",
                "music",
                "of the intervals hold the accuracy on new rows",
                "A model's accuracy, on music",
            ),
            Headline("audit_tags", "bibtex", "of the 95% intervals hold", "Tags, on bibtex"),
            Headline(
                "shares",
                "the six sets",
                "of the sample's own width",
                "The intervals of the classes' shares",
            ),
        ],
    ),
    Subject(
        "tags.md",
        "Tags",
        "auto_multilabel auto_other_sets auto_rivals multilabel_accuracy emc_experiments",
        [
            Headline("auto_multilabel", "seven sets", measure, "AutoMultiLabel on seven sets")
            for measure in ("average precision", "suggestion precision, half removed")
        ],
    ),
    Subject(
        "bags.md",
        "Bags of instances",
        "auto_bags miml_accuracy miml_transforms",
        [
            Headline("auto_bags", name, "average precision", f"AutoMIML on {name}")
            for name in ("Scene", "Reuters")
        ],
    ),
    Subject(
        "files.md",
        "Files, text and images",
        "tables export* text_and_images",
        [
            Headline("tables", "101 MB, numbers", "x pandas' time", "Reading a CSV file of 101 MB"),
            Headline(
                "text_and_images",
                "reuters, TF-IDF",
                "micro-F1",
                "Tagging Reuters' news by its words",
            ),
            Headline(
                "text_and_images",
                "labelme, DINOv2",
                "accuracy",
                "Labelling LabelMe's images from votes",
            ),
        ],
    ),
    Subject(
        "large-data.md",
        "Large data",
        "autopl_speed million_rows parts approximate *_scale switch*",
        [
            Headline(
                "autopl_speed",
                "AutoPL, adult, 7,500 rows",
                "x the time of LightGBM",
                "AutoPL on an ordinary table, against five folds of boosted trees",
            ),
            Headline(
                "million_rows",
                "AutoPL, 1,000,000 x 64",
                "Gram floors",
                "AutoPL on a million rows",
                True,
            ),
            Headline(
                "parts",
                "AutoPL, 5,000,000 x 64",
                "minutes",
                "AutoPL on five million rows, in parts",
            ),
        ],
    ),
    Subject(
        "kernels.md",
        "Kernels and threads",
        "plsrd sparse_graph partial lift bags distances dissimilarities neighbor_cells threads",
        [
            Headline(
                "plsrd", "PLSRD.fit, lost", "x faster than NumPy", "A whole fit of PL-SRD, on Lost"
            ),
            Headline(
                "sparse_graph",
                "sparse_graph, geometric mean",
                "x faster than SPAMS",
                "Exact sparse codes, on four sets",
            ),
            Headline(
                "lift",
                "LIFT, one yeast fold",
                "x faster than KMeans + SVC",
                "A whole fit of LIFT, on yeast",
            ),
        ],
    ),
]
