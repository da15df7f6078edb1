/*
 * Copyright 2026 The Cruller Authors
 * SPDX-License-Identifier: MIT
 */

/*
 * The top bits of a generic address say which space it is in, as in NIR's
 * nir_address_format_62bit_generic. NULL is zero in every space.
 */

#pragma once

#define CRULLER_TAG_SHIFT 62

enum cruller_address_tag {
   CRULLER_TAG_GLOBAL,
   CRULLER_TAG_PRIVATE,
   CRULLER_TAG_LOCAL,
};
