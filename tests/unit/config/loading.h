/* Loads options in a home folder of the test's own. */
#pragma once

#include "config/options.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#define loading_test(test) cmocka_unit_test_setup_teardown(test, loading_enter, loading_leave)

int loading_enter(void **state);
int loading_leave(void **state);

/* In the home, which is also the working directory. "config.ini" is the config file, if it is written. */
void write_file(const char *name, const char *text);
/* The words are split at blanks. The result lasts until the next call. */
const struct options *load(const char *words);
/* The first cluster's property, or "(unset)". */
const char *property(const struct options *options, const char *key);
void assert_refused(const char *words, const char *expected);
