"""The papers' figures. None stands where a paper gives no value."""

from typing import TypeAlias

Figures: TypeAlias = dict[tuple[str, str], float]  # by method and data set


def _figures(
    datasets: list[str], rows: dict[str, list[float | None]], scale: float = 1.0
) -> Figures:
    return {
        (method, dataset): value * scale
        for method, values in rows.items()
        for dataset, value in zip(datasets, values, strict=True)
        if value is not None
    }


PLSRD_TABLE_4 = _figures(
    ["FG-NET", "Lost", "MSRCv2", "Mirflickr", "Soccer Player", "Yahoo! News"],
    {
        "PLSRD": [0.082, 0.803, 0.513, 0.668, 0.539, 0.649],
        "PLKNN": [0.037, 0.392, 0.443, 0.550, 0.508, 0.468],
        "LSBCMM": [0.043, 0.703, 0.459, 0.511, 0.491, 0.539],
        "PLECOC": [0.042, 0.703, 0.505, 0.571, 0.518, 0.508],
        "LALO": [0.073, 0.693, 0.465, 0.645, 0.523, 0.613],
        "PLAGGD": [0.076, 0.711, 0.464, 0.654, 0.524, 0.622],
    },
)

# Table 3 is not at hand. Its text gives the wins as shares of the 112 cases (100%, 98.2%, 100%,
# 78.6% and 90.2%), and one loss to LALO; "?" stands where it gives no count.
PLSRD_TABLE_3 = {
    "PLKNN": "112/0/0",
    "LSBCMM": "110/?/?",
    "PLECOC": "112/0/0",
    "LALO": "88/23/1",
    "PLAGGD": "101/?/?",
}

_CLAPLL_DATA = ["Lost", "MSRCv2", "BirdSong", "FG-NET", "Soccer Player", "Yahoo! News"]
CLAPLL_TABLE_5 = _figures(
    _CLAPLL_DATA,
    {
        "PLKNN": [67.54, 51.00, 68.69, 11.06, 52.60, 66.06],
        "CAP-JKNN": [73.60, 62.19, 77.14, 14.71, 69.55, 80.00],
        "CAP-LKNN": [73.38, 61.88, 76.67, 14.81, 69.22, 79.78],
        "IPAL": [84.01, 70.58, 83.61, 15.28, 67.65, 84.99],
        "CAP-JIPAL": [85.58, 71.25, 84.22, 15.40, 67.94, 85.33],
        "CAP-LIPAL": [85.39, 70.92, 84.40, 14.86, 67.89, 85.21],
        "LALO": [75.05, 59.42, 78.14, 15.92, None, None],
        "CAP-JLALO": [76.80, 59.48, 78.02, 15.69, None, None],
        "CAP-LLALO": [80.22, 59.72, 78.24, 15.76, None, None],
    },
    scale=0.01,
)
CLAPLL_TABLE_6 = _figures(
    _CLAPLL_DATA,
    {
        "PLKNN": [61.48, 44.12, 64.66, 5.58, 49.55, 58.30],
        "CAP-JKNN": [64.01, 46.35, 66.01, 6.24, 50.77, 61.18],
        "CAP-LKNN": [63.58, 46.14, 65.88, 5.74, 50.43, 60.50],
        "IPAL": [73.18, 53.08, 71.09, 5.28, 54.84, 65.88],
        "CAP-JIPAL": [73.95, 53.35, 71.34, 5.45, 55.00, 66.02],
        "CAP-LIPAL": [73.44, 52.61, 71.60, 5.89, 54.46, 66.02],
        "LALO": [72.15, 50.13, 72.99, 6.11, None, None],
        "CAP-JLALO": [73.02, 49.23, 73.00, 5.96, None, None],
        "CAP-LLALO": [74.84, 50.27, 73.37, 6.76, None, None],
    },
    scale=0.01,
)
