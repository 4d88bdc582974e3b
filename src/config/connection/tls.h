/* Turns a connection's trust and key stores, of any kind, into the three properties that every librdkafka
 * takes: ssl.ca.pem, ssl.certificate.pem and ssl.key.pem. */
#pragma once

#include "config/connection/connection.h"

bool tls_resolve(struct connection *connection, struct error *error);
/* Replaces the properties that name stores with ssl.ca.pem (or a folder in ssl.ca.location),
 * ssl.certificate.pem and ssl.key.pem. It leaves the stores' passwords in. */
bool tls_read_stores(struct properties *properties, struct error *error);
