/* A size for the plain build, for ASan and for TSan. A sanitizer finds a fault the first time that
 * its path is taken, so a test that is long only in order to be thorough may be shorter there. */
#ifndef TEST_SUPPORT_SIZES_H
#define TEST_SUPPORT_SIZES_H

#if defined(__SANITIZE_THREAD__)
#define BY_BUILD(plain, asan, tsan) (tsan)
#elif defined(__SANITIZE_ADDRESS__)
#define BY_BUILD(plain, asan, tsan) (asan)
#else
#define BY_BUILD(plain, asan, tsan) (plain)
#endif

#endif
