// The BLAS and LAPACK routines that the core borrows from SciPy. The signatures are SciPy's
// exactly, without const, so that a mismatch is a compile error.
#pragma once

namespace ambilearn {

template <class T>
struct BlasRoutines {
  void (*gemm)(char*, char*, int*, int*, int*, T*, T*, int*, T*, int*, T*, T*, int*);
  void (*syrk)(char*, char*, int*, int*, T*, T*, int*, T*, T*, int*);
  void (*trsm)(char*, char*, char*, char*, int*, int*, T*, T*, int*, T*, int*);
  void (*trmm)(char*, char*, char*, char*, int*, int*, T*, T*, int*, T*, int*);
  void (*potrf)(char*, int*, T*, int*, int*);
  void (*trtri)(char*, char*, int*, T*, int*, int*);
  void (*lauum)(char*, int*, T*, int*, int*);
};

struct BlasTable {
  BlasRoutines<float> floats;
  BlasRoutines<double> doubles;
};

}  // namespace ambilearn
