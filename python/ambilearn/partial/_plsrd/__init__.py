"""PL-SRD and its graph.

Sparse codes. An active-set method grows each row's code, keeping an inverted Cholesky factor of the
active rows' Gram matrix. One single-precision product for a block of rows nominates the likeliest
violators of the optimality conditions, and the solver judges them in double precision. A row is
finished when nothing within that product's error bound is left unjudged. A row that lies in the
span of the active ones is swapped in along the null direction, and of equal rows the first gets the
weight. When four sample rows have codes of 40 entries or more on average, and the rows are few (at
most 2,000, or 15 for each entry), ten ADMM iterations supply the start.

ADMM. By Woodbury's identity, all rows share one d x d Cholesky factor, with a rank-one correction
for the row left out. An iteration costs one dense matrix product. With d > m, the rows are first
rotated into m coordinates.

Kernel ridge. `K + ridge I` is factored once, in place, and only its lower triangle is computed.
Rows with one candidate never change, so they are ordered first and a round solves with the trailing
block alone. Taking each class's block of the inverse would make rounds cheaper still, but inverting
costs about twice as much as factoring: as much as m / (3 q) rounds of solves, for q classes.

The quadratic program has one variable for each candidate. Projection steps find the entries that
are zero, conjugate gradients solve for the rest, and each round starts from the last. It multiplies
by M and M' in turn, since M'M is nearly dense where M is sparse.
"""
