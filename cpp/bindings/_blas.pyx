"""Hands SciPy's BLAS and LAPACK to the core, as a table of function pointers in a capsule."""

from cpython.pycapsule cimport PyCapsule_New
from scipy.linalg cimport cython_blas, cython_lapack


cdef extern from "core/linalg/blas_table.hpp" namespace "ambilearn":
    cdef struct BlasTable:
        void (*dgemm)(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*,
                      double*, double*, int*) noexcept nogil
        void (*dsyrk)(char*, char*, int*, int*, double*, double*, int*, double*, double*,
                      int*) noexcept nogil
        void (*dtrsm)(char*, char*, char*, char*, int*, int*, double*, double*, int*, double*,
                      int*) noexcept nogil
        void (*dpotrf)(char*, int*, double*, int*, int*) noexcept nogil
        void (*dtrtri)(char*, char*, int*, double*, int*, int*) noexcept nogil


cdef BlasTable routines
routines.dgemm = cython_blas.dgemm
routines.dsyrk = cython_blas.dsyrk
routines.dtrsm = cython_blas.dtrsm
routines.dpotrf = cython_lapack.dpotrf
routines.dtrtri = cython_lapack.dtrtri

table = PyCapsule_New(&routines, b"ambilearn.BlasTable", NULL)
