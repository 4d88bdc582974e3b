/* The field that an option_spec describes, in the struct at `base`: set from text, and released. */
#pragma once

#include "base/error.h"
#include "config/option.h"

/* A list gains the value; any other field is replaced. The error does not name the option. */
bool option_value_set(const struct option_spec *spec, void *base, const char *text, struct error *error);
/* Frees what the field owns. */
void option_value_clear(const struct option_spec *spec, void *base);

/* true, yes, on or 1, or their opposites, in any case. */
bool option_value_parse_flag(const char *text, bool *value, struct error *error);
/* The path with a leading ~ expanded. The caller frees it. */
char *option_value_path(const char *text);
