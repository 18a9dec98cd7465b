"""Hands SciPy's BLAS and LAPACK to the core, as a table of function pointers in a capsule."""

from cpython.pycapsule cimport PyCapsule_New
from scipy.linalg cimport cython_blas, cython_lapack


cdef extern from "core/linalg/blas_table.hpp" namespace "ambilearn":
    cdef cppclass BlasRoutines[T]:
        void (*gemm)(char*, char*, int*, int*, int*, T*, T*, int*, T*, int*, T*, T*,
                     int*) noexcept nogil
        void (*syrk)(char*, char*, int*, int*, T*, T*, int*, T*, T*, int*) noexcept nogil
        void (*trsm)(char*, char*, char*, char*, int*, int*, T*, T*, int*, T*, int*) noexcept nogil
        void (*trmm)(char*, char*, char*, char*, int*, int*, T*, T*, int*, T*, int*) noexcept nogil
        void (*potrf)(char*, int*, T*, int*, int*) noexcept nogil
        void (*trtri)(char*, char*, int*, T*, int*, int*) noexcept nogil
        void (*lauum)(char*, int*, T*, int*, int*) noexcept nogil

    cdef cppclass BlasTable:
        BlasRoutines[float] floats
        BlasRoutines[double] doubles


cdef BlasTable routines
routines.floats.gemm = cython_blas.sgemm
routines.floats.syrk = cython_blas.ssyrk
routines.floats.trsm = cython_blas.strsm
routines.floats.trmm = cython_blas.strmm
routines.floats.potrf = cython_lapack.spotrf
routines.floats.trtri = cython_lapack.strtri
routines.floats.lauum = cython_lapack.slauum
routines.doubles.gemm = cython_blas.dgemm
routines.doubles.syrk = cython_blas.dsyrk
routines.doubles.trsm = cython_blas.dtrsm
routines.doubles.trmm = cython_blas.dtrmm
routines.doubles.potrf = cython_lapack.dpotrf
routines.doubles.trtri = cython_lapack.dtrtri
routines.doubles.lauum = cython_lapack.dlauum

table = PyCapsule_New(&routines, b"ambilearn.BlasTable", NULL)
