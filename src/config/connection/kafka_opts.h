/* The system properties that Kafka's tools get from $KAFKA_OPTS. */
#pragma once

/* The value of the last -DNAME=VALUE, which the caller frees; or NULL. */
char *kafka_opts_value(const char *name);
