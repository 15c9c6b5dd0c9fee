#!/usr/bin/env bash
# The suites over the provider that ofi takes by itself: net in Debian 12, without a card.
# That one leaks with each endpoint, so looking for leaks is left to ofi_rxm.sh.
LSAN_OPTIONS=detect_leaks=0 exec "$(dirname "$0")/over.sh" ofi "$@"
