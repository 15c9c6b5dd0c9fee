#include "test/cm/conformance/suite.h"

int main(int argc, char **argv)
{
    const char *only = argc > 1 ? argv[1] : NULL;
    int failed = test_messages(only);

    failed += test_loans(only);
    failed += test_streams(only);
    failed += test_malformed_frames(only);
    return failed > 0;
}
