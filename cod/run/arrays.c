/* Builtins on arrays and memory. A site's type is that of the first argument's elements. */
#include "cod/run/machine.h"
#include "ffs/kernels.h"

#include <math.h>

void cod_need_elements(cod_machine *m, cod_word pointer, long count, bool writing)
{
    if (count < 0)
        cod_fault(m, "a count cannot be %ld", count);
    if (count > pointer.count && !pointer.at)
        cod_fault(m, "an argument is a null pointer");
    if (count > pointer.count)
        cod_fault(m, "this needs %ld elements, of an array that has %ld", count, pointer.count);
    if (writing && count && !pointer.writable)
        cod_fail_read_only(m, m->site);
}

static ffs_numbers numbers_of(cod_machine *m, const cod_type *type, cod_word array)
{
    cairn_kind kind = type->kind == CAIRN_CHAR   ? CAIRN_INT8
                      : type->kind == CAIRN_BOOL ? CAIRN_UINT8
                                                 : type->kind;

    cod_spend(m, (size_t)array.count);
    return (ffs_numbers){kind, array.at, (size_t)array.count};
}

/* All of the first argument, or as many as the second says. */
static ffs_numbers given_numbers(cod_machine *m, const cod_site *site, bool may_be_empty)
{
    cod_word array = ARGUMENT(0);

    if (cod_argument_count(site) > 1) {
        cod_need_elements(m, array, ARGUMENT(1).integer, false);
        array.count = ARGUMENT(1).integer;
    }
    if (array.count == 0 && !may_be_empty)
        cod_fault(m, "an empty array has no %s", site->node->builtin->name);
    return numbers_of(m, site->type, array);
}

static void run_sum(cod_machine *m, const cod_site *site)
{
    ffs_numbers numbers = given_numbers(m, site, true);

    if (cod_is_real(site->type))
        m->context.result.real = ffs_sum_real(numbers);
    else
        m->context.result.integer = (long)ffs_sum_integer(numbers);
}

static void run_mean(cod_machine *m, const cod_site *site)
{
    ffs_numbers numbers = given_numbers(m, site, false);

    m->context.result.real = ffs_sum_real(numbers) / (double)numbers.count;
}

static void run_extreme(cod_machine *m, const cod_site *site)
{
    cod_word least, greatest;

    ffs_extrema(given_numbers(m, site, false), &least, &greatest);
    m->context.result = cod_read_number(
        site->type, strcmp(site->node->builtin->name, "min") == 0 ? &least : &greatest);
}

static void need_apart(cod_machine *m, const cod_site *site, size_t first, size_t second)
{
    uintptr_t a = (uintptr_t)ARGUMENT(0).at, b = (uintptr_t)ARGUMENT(1).at;

    if (first && second && a < b + second && b < a + first)
        cod_fault(m, "'%s' cannot write to the array that it reads", site->node->builtin->name);
}

static void run_histogram(cod_machine *m, const cod_site *site)
{
    const cod_type *type = site->node->a->next->type->element;
    cod_word counts = ARGUMENT(0), values = ARGUMENT(1);
    double low = ARGUMENT(2).real, high = ARGUMENT(3).real;

    if (counts.count == 0)
        cod_fault(m, "a histogram needs one bin or more");
    if (!isfinite(low) || !isfinite(high) || low >= high)
        cod_fault(m, "a histogram cannot go from %g to %g", low, high);
    cod_need_elements(m, counts, counts.count, true);
    need_apart(m, site, (size_t)counts.count * site->type->size, (size_t)values.count * type->size);
    ffs_histogram(numbers_of(m, type, values), low, high, counts.at, site->type->size,
                  (size_t)counts.count);
}

static void run_transpose(cod_machine *m, const cod_site *site)
{
    long rows = ARGUMENT(2).integer, columns = ARGUMENT(3).integer, count;

    if (rows < 0 || columns < 0 || __builtin_mul_overflow(rows, columns, &count))
        cod_fault(m, "an array cannot have %ld rows of %ld columns", rows, columns);
    cod_need_elements(m, ARGUMENT(0), count, true);
    cod_need_elements(m, ARGUMENT(1), count, false);

    size_t bytes = (size_t)count * site->type->size;

    need_apart(m, site, bytes, bytes);
    cod_spend_bytes(m, bytes);
    if (count)
        ffs_transpose(ARGUMENT(0).at, ARGUMENT(1).at, (size_t)rows, (size_t)columns,
                      site->type->size);
}

/* Checks the bytes that the third argument counts, in one of the first two. */
static size_t need_bytes(cod_machine *m, const cod_site *site, size_t index, bool writing)
{
    size_t bytes = (size_t)ARGUMENT(2).integer,
           has = (size_t)ARGUMENT(index).count * site->type->size;

    if (bytes > has)
        cod_fault(m, "this needs %zu bytes, of an array that has %zu", bytes, has);
    cod_need_elements(m, ARGUMENT(index), bytes > 0, writing);
    cod_spend_bytes(m, bytes);
    return bytes;
}

static void run_memcpy(cod_machine *m, const cod_site *site)
{
    size_t bytes = need_bytes(m, site, 0, true);

    if (need_bytes(m, site, 1, false))
        memmove(ARGUMENT(0).at, ARGUMENT(1).at, bytes);
}

static void run_memset(cod_machine *m, const cod_site *site)
{
    size_t bytes = need_bytes(m, site, 0, true);

    if (site->type->has_pointers && (ARGUMENT(1).integer || bytes % site->type->size))
        cod_fault(m, "what holds pointers can only be set to zero, and whole");
    if (bytes)
        memset(ARGUMENT(0).at, (int)ARGUMENT(1).integer, bytes);
}

static void run_malloc(cod_machine *m, const cod_site *site)
{
    size_t count = (size_t)ARGUMENT(0).integer;
    size_t size = cod_argument_count(site) > 1 ? (size_t)ARGUMENT(1).integer : 1;
    char *memory = cod_allocate_block(m, count, size);

    m->context.result = (cod_word){.at = memory, .count = (long)(count * size), .writable = true};
}

void cod_run_nothing(cod_machine *m, const cod_site *site)
{
    (void)m;
    (void)site;
}

const cod_builtin cod_array_builtins[] = {
    {"length", "lm", .formula = "$1"},
    {"sum", "+n?l", .run = run_sum},
    {"mean", "dn?l", .run = run_mean},
    {"min", "=n?l", .run = run_extreme},
    {"max", "=n?l", .run = run_extreme},
    {"histogram", "vNndd", .run = run_histogram},
    {"transpose", "vMmll", .run = run_transpose},
    {"memcpy", "vMmz", .run = run_memcpy},
    {"memmove", "vMmz", .run = run_memcpy},
    {"memset", "vMiz", .run = run_memset},
    {"malloc", "uz", .run = run_malloc},
    {"calloc", "uzz", .run = run_malloc},
    {"free", "vu", .run = cod_run_nothing},
    {0},
};
