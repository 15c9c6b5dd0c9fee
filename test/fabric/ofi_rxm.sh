#!/usr/bin/env bash
# The suites over the layered provider that also serves InfiniBand. With its default buffers,
# every process would start by clearing 70 MB.
export CAIRN_PROVIDER='tcp;ofi_rxm' FI_OFI_RXM_MSG_RX_SIZE=128 FI_OFI_RXM_BUFFER_SIZE=2048
exec "$(dirname "$0")/over.sh" ofi "$@"
