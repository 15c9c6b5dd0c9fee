#!/usr/bin/env bash
# The suites over the provider that ofi takes by itself: net in Debian 12, without a card.
exec "$(dirname "$0")/over.sh" ofi "$@"
