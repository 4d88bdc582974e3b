/* How to reach and log in to one cluster. */
#pragma once

#include "base/vec.h"

struct connection {
    struct strings given_properties; /* -X: "KEY=VALUE" */
    struct strings given_routes;     /* --map-address: "ADVERTISED=REACHABLE" */
    char *token_command;
    char *aws_profile, *aws_region;
    bool ask_password;
};
