/* The credentials that ECS and EKS Pod Identity serve to a container. Any thread. */
#pragma once

#include "source/kafka/connect/token/aws_credentials.h"

/* Whether the environment says where they are. */
bool aws_container_is_present(void);
/* It blocks. */
bool aws_container_fetch(int64_t timeout_ms, struct aws_credentials *credentials, struct error *error);
