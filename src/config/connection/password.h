/* The SASL password that is not written down anywhere. */
#pragma once

#include "config/options.h"

/* Asks at the terminal, if the login lacks a password or --ask-password was given. With `old`, the options
 * that are being loaded again, it takes what was typed then and never asks. */
bool password_complete(struct cluster_options *cluster, const struct options *old, struct error *error);
