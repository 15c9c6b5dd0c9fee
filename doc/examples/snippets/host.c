#include "example.h"

#include <cairn/snippets.h>

static void show(const char *label, int n, const double *x)
{
    for (int i = 0; i < n; i++)
        printf("%s(%d) = %.4f\n", label, i, x[i]);
}

int main(void)
{
    const char *source = "double y[] = {j0(0), j0(1)}; show(\"j0\", 2, y);";
    cairn_host *host;
    cairn_snippet *snippet;
    cairn_outcome outcome;

    must(cairn_host_create(&host));
    must(cairn_host_add_function(host, "void show(const char *label, int n, const double x[n])",
                                 (cairn_function *)show));
    must(cairn_host_add_library(host, "libm.so.6", "double j0(double); double j1(double);"));
    must(cairn_snippet_compile(&(cairn_snippet_spec){source, .host = host}, &snippet));
    must(cairn_snippet_call(snippet, NULL, NULL, &outcome));
    cairn_snippet_free(snippet);
    cairn_host_free(host);
}
