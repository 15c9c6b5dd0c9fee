#include "cod/tier/tinycc.h"

#include <libtcc.h>
#include <pthread.h>
#include <sys/mman.h>

/* TinyCC has global state. The lock guards that, and the way out. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static jmp_buf way_out;

static void take_lock(void)
{
    pthread_mutex_lock(&lock);
}

static void drop_lock(void)
{
    pthread_mutex_unlock(&lock);
}

static void guard_forks(void)
{
    pthread_atfork(take_lock, drop_lock, drop_lock);
}

void cod_tinycc_abandon(void)
{
    _longjmp(way_out, 1);
}

/* The conversions that TinyCC leaves to a library. */
#define CONVERSIONS(X)                                                                             \
    X(floatundisf, unsigned long, float)                                                           \
    X(floatundidf, unsigned long, double)                                                          \
    X(floatundixf, unsigned long, long double)                                                     \
    X(fixunssfdi, float, unsigned long)                                                            \
    X(fixunsdfdi, double, unsigned long)                                                           \
    X(fixunsxfdi, long double, unsigned long)                                                      \
    X(fixxfdi, long double, long)

#define DEFINE(name, from, to)                                                                     \
    static to name(from value)                                                                     \
    {                                                                                              \
        return (to)value;                                                                          \
    }
#define SUPPLY(name, from, to) tcc_add_symbol(compiler, "__" #name, (const void *)(name));

CONVERSIONS(DEFINE)

static void supply_symbols(TCCState *compiler, const cod_program *program)
{
    CONVERSIONS(SUPPLY)
    tcc_add_symbol(compiler, "memset", (const void *)memset);
    tcc_add_symbol(compiler, "memmove", (const void *)memmove);
    for (size_t i = 0; i < program->imports.count; i++)
        tcc_add_symbol(compiler, program->imports.at[i]->name,
                       (const void *)program->imports.at[i]->calls);
}

static void on_error(void *arg, const char *message)
{
    (void)arg;
    cm_set_error("TinyCC cannot compile the snippet: %s", message);
}

/* The code gets pages of its own, so that none stays both writable and executable. */
static cairn_status compile(TCCState *compiler, const cod_program *program, cod_tinycc_code *code)
{
    tcc_set_error_func(compiler, NULL, on_error);
    tcc_set_options(compiler, "-nostdlib -nostdinc -w");
    tcc_set_output_type(compiler, TCC_OUTPUT_MEMORY);
    if (tcc_compile_string(compiler, program->text.at) != 0)
        return CAIRN_SYSTEM;
    supply_symbols(compiler, program);

    int size = tcc_relocate(compiler, NULL);

    if (size < 0)
        return CAIRN_SYSTEM;

    void *memory =
        mmap(NULL, (size_t)size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (memory == MAP_FAILED)
        return cm_fail_memory();
    code->memory = memory;
    code->size = (size_t)size;
    if (tcc_relocate(compiler, memory) < 0)
        return CAIRN_SYSTEM;
    if (mprotect(memory, code->size, PROT_READ | PROT_EXEC) != 0)
        return cm_fail_errno("cannot make the snippet's code executable");
    code->entry = (cod_entry *)tcc_get_symbol(compiler, COD_ENTRY);
    return CAIRN_OK;
}

static cairn_status compile_or_abandon(const cod_program *program, cod_tinycc_code *code)
{
    if (_setjmp(way_out))
        return cm_fail(CAIRN_SYSTEM,
                       "TinyCC gave up: memory ran out, or may not be made executable");

    TCCState *compiler = tcc_new();

    if (!compiler)
        return cm_fail_memory();

    cairn_status status = compile(compiler, program, code);

    tcc_delete(compiler);
    return status;
}

cairn_status cod_tinycc_compile(const cod_program *program, cod_tinycc_code *code)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, guard_forks);
    take_lock();

    cairn_status status = compile_or_abandon(program, code);

    drop_lock();
    return status;
}

void cod_tinycc_clear(cod_tinycc_code *code)
{
    if (code->memory)
        munmap(code->memory, code->size);
}
