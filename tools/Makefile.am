include tools/cairn/Makefile.am
include tools/bench/Makefile.am
