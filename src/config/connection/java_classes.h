/* The settings that name Java code. lagtop does what the classes of Kafka, Strimzi and MSK do, and refuses
 * any other: it might log in as somebody else without it. */
#pragma once

#include "config/connection/connection.h"

#define LOGIN_HANDLER_KEY "sasl.login.callback.handler.class"
#define TOKEN_RETRIEVER_KEY "sasl.oauthbearer.jwt.retriever.class"

/* Compares without the package, since a shaded jar has another. `class_name` may be NULL. */
bool java_class_is(const char *class_name, const char *simple_name);

bool java_classes_check(const struct connection *connection, struct error *error);
bool java_classes_check_module(const char *module, struct error *error);
