/* lagtop's own config file, sorted into its parts. Keys are checked here; values when they are applied,
 * so that a mistake in one cluster's section does not keep another from being opened. */
#pragma once

#include "config/settings.h"

struct cluster_section {
    char *name;
    struct settings settings;
};

struct group_section {
    struct group_options options;
    struct strings clusters; /* those it is limited to; none means all */
};

struct config_file {
    char *path;
    struct settings defaults; /* what stands before the first section, and the key bindings */
    VEC(struct cluster_section) clusters;
    VEC(struct group_section) groups;
};

/* Reads `path`; with NULL, $LAGTOP_CONFIG or else the usual file, which need not exist. Either way the
 * caller frees the result. */
bool config_file_read(struct config_file *file, const char *path, enum command command, struct error *error);
void config_file_free(struct config_file *file);

/* Or NULL. */
struct cluster_section *config_file_cluster(const struct config_file *file, const char *name);
