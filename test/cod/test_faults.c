/* Snippets that go wrong as they run. Each fails one call, in both tiers. */
#include "test/cod/rows.h"

#include <fenv.h>
#include <locale.h>
#include <signal.h>
#include <spawn.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void an_index_is_checked(void)
{
    static const error_row rows[] = {
        {"return input.values@[input.count];", "index 4 is outside 'values', which has 4 elements"},
        {"return input.fixed[0]@[3];", "index 3 is outside 'fixed', which has 3 elements"},
        {"return input.grid@[-1][0];", "index -1 is outside 'grid'"},
        {"return input.apart[1]@[input.columns];", "index 3 is outside 'apart'"},
        {"return input.values@[1L << 61];", "index 2305843009213693952"},
        {"output.values@[0] = 1;", "which has 0 elements"},
        {"output = input; output.count--; output.marks@[3] = 1;", "which has 3 elements"},
        {"return input.name@[5];", "which has 5 elements"},
        {"double *p = &input.values[1]; return p@[-1];", "index -1 is outside 'p'"},
        {"return length(&input.values@[5]);", "index 5 is outside 'values'"},
        {"int *p = malloc(7); p@[1] = 0;", "which has 1 element"},
        {"int a[9000]; for (int i = 0; i <= 9000; i++) a@[i] = i;", "index 9000 is outside 'a'"},
        {"int f(int a[9]) { return a@[8]; } return f(input.marks);", "which has 4 elements"},
        {"for (;;) output.words@[output.word_count++] = \"a\";", "index 255"},
        {"output.@count = -1;", "the length 'count' cannot be -1"},
        {"output.@atom_count--;", "cannot be 18446744073709551615"},
        {"int n = -2; int a[@n];", "the length 'n' cannot be -2"},
        {"output.count = 5; output.values @= input.values;", "of 5 elements is assigned 4"},
    };

    expect_faults(rows);
}

static void a_pointer_is_checked(void)
{
    static const error_row rows[] = {
        {"int *p; return @*p;", "'p' is a null pointer"},
        {"return input.graph.next.adjacent[0].@value;", "null pointer"},
        {"output.graph.@value = 1;", "'graph' is a null pointer"},
        {"return input.none@[0];", "'none' is a null pointer"},
        {"atom *a = malloc(sizeof a); return a.@id;", "leads to no elements"},
        {"input.graph.value @= 1;", "read-only"},
        {"double *p = input.values; p[0] @= 1;", "read-only"},
        {"void clear(sample *s) { s.count @= 0; } clear(input);", "read-only"},
        {"sample s = input; s.graph.value@++;", "read-only"},
        {"node n = *input.graph; n.adjacent[1].degree @= 3;", "read-only"},
        {"char *s = \"text\"; s[0] @= 'n';", "read-only"},
        {"int *p = input.marks; for (int i = 0; i < 4; i++) p[i] @+= 1;", "read-only"},
    };

    expect_faults(rows);
}

static void arithmetic_is_checked(void)
{
    static const error_row rows[] = {
        {"return 1 @/ 0;", "division by zero"},
        {"unsigned long x = 5; x @%= output.id;", "division by zero"},
        {"return INT_MIN @/ (6 - input.id);", "-2147483648 divided by -1 does not fit in 'int'"},
        {"return LONG_MIN @% -1;", "divided by -1 does not fit in 'long'"},
        {"return 1 @<< (input.id + 25);", "'int' cannot be shifted by 32 bits"},
        {"return 1L @>> -input.id;", "cannot be shifted by -7 bits"},
        {"double x = 256; output.small = @x;", "does not fit in 'unsigned char'"},
        {"return @sqrt(-input.id);", "this is NaN"},
    };

    expect_faults(rows);
}

static void doze(void)
{
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
}

static void endless_work_is_stopped(void)
{
    static const char *const sources[] = {
        "for (;;);",
        "do { continue; } while (input.on);",
        "again: goto again;",
        "for (unsigned char i = 0; i < 300; i++);",
        "long s; for (long i = 0; i <= LONG_MAX; i++) s += i; return s;",
        "int s; for (int i = 0; i < 1e9; i++) for (int j = 0; j < 9999; j++) s ^= j; return s;",
        "long f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); } return f(90);",
        "double x[100000]; for (;;) output.wide += sum(x);",
        "static char a[1 << 22], b[1 << 22]; for (;;) memcpy(a, b, sizeof a);",
        "static struct { char x[1 << 22]; } a, b; for (;;) a = b;",
        "for (;;) { char zeroed[1 << 22]; }",
        "for (;;) { char zeroed[input.id << 19]; }",
        "static char s[1 << 20]; memset(s, 'a', sizeof s - 1); string t = s; while (t == s);",
        "for (;;) set_int_attr(stone_attrs, \"a\", 1);",
        "for (;;) doze();",
    };
    error_row rows[CM_COUNT(sources)];
    cairn_host *host;

    for (size_t i = 0; i < CM_COUNT(sources); i++)
        rows[i] = (error_row){sources[i], "more than snippet_time, 0.02 s"};
    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_function(host, "void doze(void)", doze));
    given.spec = (cairn_snippet_spec){.host = host, .settings = "snippet_time=20ms"};
    expect_faults(rows);
    cairn_host_free(host);
}

static volatile sig_atomic_t resumed;

static void suspend(int signal)
{
    (void)signal;
    nanosleep(&(struct timespec){.tv_nsec = 400000000}, NULL);
    resumed = true;
}

static int has_resumed(void)
{
    return resumed;
}

/* A signal takes the thread off the processor, in the midst of the call, for twice its budget. */
static void a_suspended_job_loses_nothing(void)
{
    cairn_host *host;

    assert_ok(cairn_host_create(&host));
    assert_ok(cairn_host_add_function(host, "int resumed(void)", (cairn_function *)has_resumed));
    given.spec = (cairn_snippet_spec){.host = host, .settings = "snippet_time=200ms"};

    cairn_snippet *snippet = compile(
        "for (int left = 3; left; left -= resumed()) for (int i = 0; i < 500000; i++);", TINYCC);

    sigaction(SIGVTALRM, &(struct sigaction){.sa_handler = suspend}, NULL);
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    assert_int_equal(call(snippet).value, 1);
    cairn_snippet_free(snippet);
    cairn_host_free(host);
}

static void check_recursion(void)
{
    static const error_row rows[] = {
        {"int @f(int n) { return f(n + 1); } return f(0);", "is the recursion of 'f' endless?"},
        {"void g(void); void f(void) { g(); } void g(void) { f(); } f();", "calls nest too deeply"},
        {"long double @f(atom a) { char b[600]; sprintf(b, \"%500Lf\", input.wide); return f(a); }"
         "f(input.first);",
         "calls nest too deeply"},
    };
    static const value_row deep_enough[] = {
        {"int f(int n) { int a[1000]; a[999] = n; return n ? f(n - 1) + a[999] : 0; } return "
         "f(99);",
         4950},
    };

    expect_faults(rows);
    expect_values(deep_enough);
}

static void runaway_recursion_is_stopped(void)
{
    check_recursion();
    run_with_stack(128 * KIB, check_recursion);
}

static void the_stack_is_a_setting(void)
{
    static const char source[] = "int f(int n) { return n ? 1 + f(n - 1) : 0; } return f(2000);";

    for (tier t = TINYCC; t < TIERS; t++) {
        for (int roomy = 0; roomy < 2; roomy++) {
            given.spec.settings = roomy ? "" : "snippet_stack=1KiB";

            cairn_snippet *snippet = compile(source, t);

            assert_status(try_call(snippet), roomy ? CAIRN_OK : CAIRN_FAULT);
            cairn_snippet_free(snippet);
        }
    }
}

static void huge_allocations_are_refused(void)
{
    static const char *const sources[] = {
        "char *p = malloc(-1);",
        "char *p = calloc(1L << 32, 1L << 32);",
        "for (;;) free(malloc(1000));",
        "output.count = INT_MAX;",
        "output.atom_count = 1L << 59;",
        "output.rows = 2; output.columns = INT_MAX;",
        "output.columns = output.rows = 2000;",
        "for (;;) output.values[output.count++] = 1;",
        "double x[input.id * (1L << 60)];",
        "void f(void) { char big[1L << 39]; } f();",
        "int f(void) { char each[50000]; return f() + each[0]; } f();",
        "char b[9] = \"a\"; for (;;) output.name = b;",
        "for (;;) strdup(input.name);",
        "atom a; a.n = 1000; for (;;) output.first = a;",
        "for (;;) set_int_attr(create_attr_list(), \"a\", 1);",
    };
    error_row rows[CM_COUNT(sources)];

    for (size_t i = 0; i < CM_COUNT(sources); i++)
        rows[i] = (error_row){sources[i], "past snippet_memory, 1048576 bytes"};
    given.spec.settings = "snippet_memory=1MiB";
    expect_faults(rows);
}

static void the_memory_of_locals_is_used_again(void)
{
    static const value_row rows[] = {
        {"int f(int n) { char a[100000], b[n]; return ++a[n] + ++b[0]; } int s;"
         "for (int i = 1; i <= 100; i++) { char c[i * 1000]; s += f(i * 500) + ++c[0]; } return s;",
         300},
    };

    given.spec.settings = "snippet_memory=1MiB";
    expect_values(rows);
}

static void statics_have_a_budget_of_their_own(void)
{
    cairn_snippet_spec spec = spec_of("static char big[1 << 30], more;");
    cairn_snippet *snippet;
    int64_t calls = 0;

    assert_status(cairn_snippet_compile(&spec, &snippet), CAIRN_LIMIT);
    assert_error_holds("static variables take 1073741825 bytes");
    given.spec.settings = "snippet_memory=1MiB";
    snippet = compile("static struct { int n; atom all[n]; } log; atom a; a.n = 1000;"
                      "log.all[log.n++] = a; return log.n;",
                      TINYCC);
    while (try_call(snippet) == CAIRN_OK)
        assert_in_range(++calls, 1, 2 * MIB / 8000);
    assert_error_holds("those variables are now zero");
    assert_true(calls > 50);
    assert_int_equal(call(snippet).value, 1);
    cairn_snippet_free(snippet);
}

/* Each snippet leaves ones behind, and is called again in the same memory. */
static void old_memory_is_never_seen(void)
{
    static const char *const sources[] = {
        "long x, a[9]; atom r; long s = x + sum(a) + r.id; x = r.id = 1; memset(a, 1, 72); return "
        "s;",
        "long s; for (int i = 0; i < 3; i++) { long x, a[2000], v[i + 1];"
        "  s += x++ + a[1999]++ + v[0]++; } return s;",
        "goto past; long x = 1, a[4] = {1}; long *p = a; past: return x++ + a[0]++ + (p != NULL);",
        "long f(void) { long x, a[4]; return x++ + a[3]++; } return f() + f();",
        "long f(int skip) { if (skip) goto past; long a[2] = {1}; past: return skip * a[0]; }"
        "return f(0) + f(1);",
        "long f(int k) { switch (k) { long a[2]; default: return a[0]++; } } return f(0) + f(1);",
        "atom f(int k) { if (!k) return input.first; } long s;"
        "for (int i = 0; i < 2; i++) s = f(i).id; return s;",
        "char *p = malloc(5000); long s = sum(p); memset(p, 1, 5000); return s;",
        "long s = output.id++; for (int n = 1; n < 9000; n *= 3) { output.count = n;"
        "  s += output.marks[n - 1]++; } return s;",
        "static atom a; long s; a.n += 700; s = sum(&a.x[a.n - 700]); memset(a.x, 1, 8 * a.n);"
        "return s;",
        "static struct { int n; string w[n]; } v; v.n = 9; long s = v.w[8] != NULL;"
        "v.w[8] = input.tag; v.n = 1; return s;",
        "long s = attr_set(event_attrs, \"a\"); attr_list l = create_attr_list();"
        "set_int_attr(l, \"b\", 1); s += attr_set(l, \"a\"); set_int_attr(l, \"a\", 1);"
        "set_int_attr(event_attrs, \"a\", 1); return s;",
    };

    for (size_t i = 0; i < CM_COUNT(sources) * TIERS; i++) {
        cairn_snippet *snippet = compile(sources[i / TIERS], (tier)(i % TIERS));

        for (int round = 0; round < 4; round++) {
            if (call(snippet).value != 0)
                fail_msg("call %d sees old memory: %s", round, sources[i / TIERS]);
        }
        cairn_snippet_free(snippet);
    }
}

static void a_failed_call_keeps_what_it_did_to_statics(void)
{
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet = compile("static int a[5000], calls; if (calls++) return sum(a);"
                                         "for (int i = 0; i < 9000; i++) a[i] = 1;",
                                         t);

        assert_status(try_call(snippet), CAIRN_FAULT);
        assert_int_equal(call(snippet).value, 5000);
        cairn_snippet_free(snippet);
    }
}

static void a_host_may_trap_on_floating_point(void)
{
    static const value_row rows[] = {
        {"double z = output.id; long double w = z; return isinf(1 / z) && isnan(w / w) &&"
         "  isnan(sqrt(z - 1)) && isinf(exp(1000 + z)) && isinf(1.0 / 0) && isinf((float)1e300);",
         1},
        {"double x[] = {NAN, DBL_MAX, DBL_MAX}; int h[2]; histogram(h, x, 0, 1);"
         "return isinf(sum(&x[1])) && max(x) == DBL_MAX && isinf(atof(\"1e999\"));",
         1},
    };
    static const error_row faults[] = {{"double z = output.id; return z @/ z;", "this is NaN"}};
    int traps = FE_DIVBYZERO | FE_INVALID | FE_OVERFLOW;

    /* Some processors have no traps. */
    traps = feenableexcept(traps) < 0 ? 0 : traps;
    expect_values(rows);
    expect_faults(faults);
    assert_int_equal(fedisableexcept(FE_ALL_EXCEPT), traps);
}

/* A machine need have no such locale, so this makes the least that has a decimal comma. */
static void use_a_decimal_comma(void)
{
    char *arguments[] = {"localedef", "--quiet", "-c",      "-f", "./map",
                         "-i",        "./rules", "./comma", NULL};
    pid_t child;

    write_file("map", "<code_set_name> ANSI_X3.4-1968\n<escape_char> /\nCHARMAP\n"
                      "<U0000>..<U007F> /x00\nEND CHARMAP\n");
    write_file("rules", "LC_NUMERIC\ndecimal_point \"<U002C>\"\nthousands_sep \"\"\ngrouping -1\n"
                        "END LC_NUMERIC\n");
    assert_int_equal(posix_spawnp(&child, arguments[0], NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, NULL, 0), child);
    setenv("LOCPATH", ".", 1);
    assert_non_null(setlocale(LC_NUMERIC, "comma"));
    unsetenv("LOCPATH");
}

static void a_host_may_have_a_decimal_comma(void)
{
    use_a_decimal_comma();
    for (tier t = TINYCC; t < TIERS; t++) {
        cairn_snippet *snippet =
            compile("param double p; char b[32];"
                    "sprintf(b, \"%g\", input.id * 0.5 + p + atof(\"0.125\")); output.name = b;",
                    t);

        assert_ok(cairn_snippet_set(snippet, "p", "10.25"));
        assert_string_equal(((const sample *)call(snippet).output)->name, "13.875");
        cairn_snippet_free(snippet);
    }
    assert_string_equal(localeconv()->decimal_point, ",");
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(an_index_is_checked),
        SOLO(a_pointer_is_checked),
        SOLO(arithmetic_is_checked),
        SOLO(endless_work_is_stopped),
        SOLO(a_suspended_job_loses_nothing),
        SOLO(runaway_recursion_is_stopped),
        SOLO(the_stack_is_a_setting),
        SOLO(huge_allocations_are_refused),
        SOLO(the_memory_of_locals_is_used_again),
        SOLO(statics_have_a_budget_of_their_own),
        SOLO(old_memory_is_never_seen),
        SOLO(a_failed_call_keeps_what_it_did_to_statics),
        SOLO(a_host_may_trap_on_floating_point),
        SOLO(a_host_may_have_a_decimal_comma),
    };

    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
