/* Loops that use the widest vectors of the processor that runs them. */
#ifndef FFS_VECTORS_H
#define FFS_VECTORS_H

#include <stdint.h>

/* Compiles a function once for each width. At -O2 only loops of a constant length are vectorised.
 * ThreadSanitizer cannot run the resolver that picks a clone. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) &&                            \
    !defined(__SANITIZE_THREAD__)
#if __GNUC__ >= 12 /* which can ask for the rest of AVX-512: bytes, and 64-bit integers to reals   \
                    */
#define FFS_VECTORISED __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define FFS_VECTORISED __attribute__((target_clones("avx512f", "avx2", "default")))
#endif
#else
#define FFS_VECTORISED
#endif

/* For a helper that must take on its caller's width, and its caller's constants. */
#define FFS_INLINE inline __attribute__((always_inline))

#endif
