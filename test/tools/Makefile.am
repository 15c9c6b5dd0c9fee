TESTS += test/tools/layers.sh
EXTRA_DIST += test/tools/layers.sh
