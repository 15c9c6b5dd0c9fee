#!/usr/bin/env bash
# The suites over the layered provider that also serves InfiniBand.
CAIRN_PROVIDER='tcp;ofi_rxm' exec "$(dirname "$0")/over.sh" ofi
