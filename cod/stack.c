#include "cod/stack.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

size_t cod_stack_left(void)
{
    static _Thread_local struct {
        bool asked;
        void *low;
        size_t size;
    } stack;
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    pthread_attr_t attributes;

    if (!stack.asked && pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &stack.low, &stack.size);
        pthread_attr_destroy(&attributes);
    }
    stack.asked = true;
    return here - (uintptr_t)stack.low < stack.size ? here - (uintptr_t)stack.low : here;
}
