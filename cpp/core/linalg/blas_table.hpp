// The BLAS and LAPACK routines that the core borrows from SciPy. The signatures are SciPy's
// exactly, without const, so that a mismatch is a compile error.
#pragma once

namespace ambilearn {

struct BlasTable {
  void (*dgemm)(char*, char*, int*, int*, int*, double*, double*, int*, double*, int*, double*,
                double*, int*);
  void (*dsyrk)(char*, char*, int*, int*, double*, double*, int*, double*, double*, int*);
  void (*dtrsm)(char*, char*, char*, char*, int*, int*, double*, double*, int*, double*, int*);
  void (*dpotrf)(char*, int*, double*, int*, int*);
  void (*dtrtri)(char*, char*, int*, double*, int*, int*);
};

}  // namespace ambilearn
