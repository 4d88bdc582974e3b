/* A Java client.properties, or the like-looking file of kcat and other librdkafka programs. They differ in
 * the backslash, an escape only in Java; the keys tell which kind a file is. */
#pragma once

#include "config/connection/properties.h"

bool properties_file_read(const char *path, struct properties *out, struct error *error);
