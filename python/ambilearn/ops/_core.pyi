"""The types of the extension. `cpp/bindings` has a file for each section, with the docstrings."""

from collections.abc import Callable
from typing import ClassVar

from .._utils.types import Array, Floats, Indices, Mask

# runtime

compiler: str
has_openmp: bool
instruction_set: str

class Context:
    def __init__(self, threads: int, report: Callable[[float], object] | None) -> None: ...

class Convergence:
    converged: bool
    iterations: int
    residual: float

def available_threads() -> int: ...

# linalg

solve_block: int

class SparseRows:
    def __init__(self, starts: Indices, columns: Indices, values: Floats, width: int) -> None: ...

class Rows:
    def __init__(self, matrix: Floats | SparseRows) -> None: ...

class Use:
    plain: ClassVar[Use]
    transposed: ClassVar[Use]
    name: str
    value: int
    def __init__(self, value: int) -> None: ...

def add_product(
    context: Context, a: Floats, use_a: Use, b: Floats, use_b: Use, out: Floats
) -> None: ...
def add_gram(context: Context, a: Floats, use: Use, out: Floats) -> None: ...
def add_single_gram(context: Context, a: Floats, wide: bool, out: Floats) -> None: ...
def times_transposed_lower(context: Context, lower: Floats, rows: Floats) -> None: ...
def masked_product(
    context: Context, matrix: Floats, values: Floats, mask: Mask, whole: Mask, out: Floats
) -> None: ...
def mirror_lower(context: Context, matrix: Floats) -> None: ...
def cholesky(context: Context, matrix: Floats) -> bool: ...
def invert(context: Context, matrix: Floats) -> bool: ...
def inverse_factor(context: Context, matrix: Floats) -> bool: ...
def factor_cholesky(context: Context, matrix: Floats) -> bool: ...
def solve_cholesky(context: Context, factor: Floats, sides: Floats) -> None: ...
def inverse_diagonal(context: Context, factor: Floats) -> Floats: ...

# distance

class BagMeasure:
    max: ClassVar[BagMeasure]
    min: ClassVar[BagMeasure]
    average: ClassVar[BagMeasure]
    gaussian: ClassVar[BagMeasure]
    name: str
    value: int
    def __init__(self, value: int) -> None: ...

class Dissimilarity:
    squared: ClassVar[Dissimilarity]
    l1: ClassVar[Dissimilarity]
    chi_square: ClassVar[Dissimilarity]
    name: str
    value: int
    def __init__(self, value: int) -> None: ...

def dissimilarities(
    context: Context, x: Rows, z: Rows, metric: Dissimilarity, out: Floats
) -> None: ...
def exponential_kernel(context: Context, distances: Floats, gamma: float, out: Floats) -> bool: ...
def kernel_table(
    context: Context,
    x: Rows,
    z: Rows,
    metric: Dissimilarity,
    gamma: float,
    shift: Floats,
    out: Floats,
) -> None: ...
def kernel_product(
    context: Context,
    x: Rows,
    z: Rows,
    metric: Dissimilarity,
    gamma: float,
    level: float,
    weights: Floats,
    out: Floats,
) -> None: ...
def gaussian_kernel(
    context: Context, x: Rows, z: Rows, gamma: float, lower: bool, out: Floats
) -> None: ...
def gaussian_product(
    context: Context, x: Rows, z: Rows, gamma: float, weights: Floats
) -> Floats: ...
def landmark_table(
    context: Context, x: Rows, z: Rows, shift: Floats, wide: bool, out: Floats
) -> None: ...
def landmark_moments(
    context: Context, x: Rows, z: Rows, shift: Floats, wide: bool, kept: Floats, targets: Floats
) -> Floats: ...
def add_landmark_outputs(
    context: Context,
    x: Rows,
    z: Rows,
    shift: Floats,
    wide: bool,
    kept: Floats,
    weights: Floats,
    mask: Mask,
    out: Floats,
) -> None: ...
def mean_distance(context: Context, x: Rows) -> float: ...
def nearest_neighbors(
    context: Context,
    x: Rows,
    references: Rows,
    skip_self: bool,
    indices: Indices,
    distances: Floats,
) -> None: ...
def search_cells(
    context: Context,
    x: Rows,
    probes: Indices,
    references: Rows,
    cells: Indices,
    skip_self: bool,
    indices: Indices,
    distances: Floats,
) -> None: ...
def center_distances(
    context: Context, x: Floats | SparseRows, centers: Floats, out: Floats
) -> None: ...
def compare_bags(
    context: Context,
    x: Floats | SparseRows,
    x_offsets: Indices,
    z: Floats | SparseRows,
    z_offsets: Indices,
    symmetric: bool,
    measure: BagMeasure,
    gamma: float,
    out: Floats,
) -> None: ...
def self_similarity(
    context: Context, x: Floats | SparseRows, offsets: Indices, gamma: float
) -> Floats: ...

# coding

class GraphSettings:
    def __init__(self, sparsity: float, max_iterations: int, tolerance: float) -> None: ...

class Graph:
    offsets: Indices
    columns: Indices
    weights: Floats
    status: Convergence

def admm_graph(
    context: Context, x: Floats, first: int, count: int, settings: GraphSettings
) -> Graph: ...
def exact_graph(
    context: Context, x: Floats, first: int, count: int, settings: GraphSettings
) -> Graph: ...
def neighbor_graph(
    context: Context, x: Rows, first: int, neighbors: Indices, settings: GraphSettings
) -> Graph: ...
def neighbor_weights(
    context: Context, x: Rows, references: Rows, indices: Indices, sum_to_one: bool, weights: Floats
) -> Convergence: ...

# simplex

class Hessian: ...

class DenseHessian(Hessian):
    def __init__(self, matrix: Floats) -> None: ...

class SparseHessian(Hessian):
    def __init__(self, matrix: SparseRows) -> None: ...

class FactoredHessian(Hessian):
    def __init__(self, factor: SparseRows, weight: float, shift: float) -> None: ...

class Propagation:
    def __init__(self, context: Context, graph: SparseRows, mask: Mask) -> None: ...
    def run(
        self,
        context: Context,
        source: Floats,
        share: float,
        project: bool,
        max_iterations: int,
        tolerance: float,
        confidences: Floats,
    ) -> Convergence: ...
    def agreement(self, confidences: Floats) -> float: ...

def asymmetry(context: Context, matrix: Floats, probe: Floats) -> Floats: ...
def squared_product(context: Context, factor: SparseRows, values: Floats) -> float: ...
def simplex_qp(
    context: Context,
    hessian: Hessian,
    linear: Floats,
    mask: Mask,
    max_iterations: int,
    tolerance: float,
    reduction: float,
    solution: Floats,
) -> Convergence: ...
def project_rows(context: Context, mask: Mask, whole: Mask, values: Floats) -> None: ...

# cluster

class KMeansSettings:
    def __init__(
        self, clusters: int, seed: int, max_rounds: int, tolerance: float, first_rows: Indices
    ) -> None: ...

class KMeansResult:
    centers: Floats
    labels: Indices
    inertia: float
    status: Convergence

def kmeans(context: Context, x: Floats | SparseRows, settings: KMeansSettings) -> KMeansResult: ...
def first_improper_row(context: Context, distances: Floats, slack: float) -> int: ...
def kmedoids(
    context: Context, distances: Floats, max_passes: int, medoids: Indices, labels: Indices
) -> Convergence: ...

# mixture

def marginal_loss(context: Context, logits: Floats, logs: Floats, slopes: Floats) -> float: ...
def improve_gates(
    context: Context,
    rows: Floats,
    precision: Floats,
    memberships: Floats,
    weights: Floats,
    logits: Floats,
    shares: Floats,
) -> None: ...

# svm

least_cached_rows: int

class BagKernel:
    def __init__(
        self,
        instances: Floats,
        offsets: Indices,
        bag_factors: Floats,
        diagonal: Floats,
        gamma: float | None,
        store: Floats,
        threads: int,
    ) -> None: ...

def solve_dual(
    context: Context,
    kernel: BagKernel,
    variables: Array,
    pool_offsets: Indices,
    label_offsets: Indices,
    coupling: float,
    tolerance: float,
    max_steps: int,
    scores: Floats,
    levels: Floats,
) -> Convergence: ...
def hinge_svms(
    context: Context,
    x: Floats,
    signed_costs: Floats,
    tolerance: float,
    max_passes: int,
    duals: Floats,
    weights: Floats,
) -> Convergence: ...
def kernel_svm(
    context: Context,
    kernel: Floats,
    signs: Floats,
    cost: float,
    tolerance: float,
    max_steps: int,
    weights: Floats,
) -> Convergence: ...
def linear_svms(
    context: Context,
    x: Floats,
    signs: Floats,
    cost: float,
    tolerances: Floats,
    max_steps: int,
    models: Floats,
) -> Convergence: ...

# trees

def find_leaves(
    context: Context,
    x: Floats,
    roots: Indices,
    features: Indices,
    thresholds: Floats,
    children: Indices,
    leaves: Indices,
) -> None: ...
def sum_leaves(
    context: Context,
    x: Floats,
    roots: Indices,
    features: Indices,
    thresholds: Floats,
    children: Indices,
    sums: Floats,
) -> None: ...

# votes

def sum_votes(
    context: Context,
    starts: Indices,
    sources: Indices,
    choices: Indices,
    cells: Indices,
    known: Indices,
    members: SparseRows,
    log_table: Floats,
    scales: Floats,
    log_priors: Floats,
    smoothing: Floats,
    anchor: float,
    counts: Floats,
    seen: Floats,
    right: Floats,
    total: Floats,
) -> float: ...
