# Copyright 2026 The Cruller Authors
# SPDX-License-Identifier: MIT

"""bin/bench. docs/performance.md has its method."""
