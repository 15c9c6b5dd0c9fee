#!/usr/bin/env bash
# The manual's table of settings is the one that the library has.
set -euo pipefail

diff <(grep '^|' "$(dirname "$0")/../../doc/settings.md") <(./cairn info --markdown)
