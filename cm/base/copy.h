/* Copying in bulk, where memcpy is not the fastest. */
#ifndef CM_COPY_H
#define CM_COPY_H

#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* For memory that another process has read, and will read next.
 *
 * Ordinary stores first fetch each cache line from the reader's core. The string instruction
 * overwrites whole lines without that, which is up to four times as fast between distant cores;
 * glibc's memcpy uses it for only a narrow range of sizes. */
static inline void cm_copy_out(void *to, const void *from, size_t size)
{
#if defined(__x86_64__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
    if (size >= 2048) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
        return;
    }
#endif
    memcpy(to, from, size);
}

/* Writes past the cache, to an address that is aligned to 16 bytes. cm_copy_fence must follow. */
static inline void cm_copy_past_cache(char *to, const char *from, size_t size)
{
    size_t done = 0;

#ifdef __SSE2__
    for (; done < size / 16 * 16; done += 16)
        _mm_stream_si128((void *)(to + done), _mm_loadu_si128((const void *)(from + done)));
#endif
    if (done < size)
        memcpy(to + done, from + done, size - done);
}

static inline void cm_copy_fence(void)
{
#ifdef __SSE2__
    _mm_sfence();
#endif
}

/* cm_copy_out, to the start of a buffer. What is too large to stay in cache is written past it. */
static inline void cm_copy_to_buffer(char *to, const char *from, size_t size)
{
    if (size < (size_t)8 << 20) {
        cm_copy_out(to, from, size);
        return;
    }
    cm_copy_past_cache(to, from, size);
    cm_copy_fence();
}

/* For memory that this thread reads next, if a cache can hold it. glibc may go on fetching the
 * lines that it overwrites far beyond that size. */
static inline void cm_copy_in(char *to, const char *from, size_t size)
{
    size_t head = size < (size_t)32 << 20 ? size : -(uintptr_t)to % 64;

    memcpy(to, from, head);
    if (head < size) {
        cm_copy_past_cache(to + head, from + head, size - head);
        cm_copy_fence();
    }
}

static inline void cm_prefetch_for_write(const void *line)
{
#ifdef __x86_64__
    __asm__("prefetchw %0" : : "m"(*(const char *)line));
#else
    __builtin_prefetch(line, 1);
#endif
}

#endif
