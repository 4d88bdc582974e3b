/* The spans of time that the charts step through. */
#pragma once

#include "base/units.h"

#define SPAN_DEFAULT_MS (30 * MINUTE_MS)

/* The next step; at either end, the span itself. */
int64_t span_longer(int64_t span_ms);
int64_t span_shorter(int64_t span_ms);
