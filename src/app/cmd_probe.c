#include "app/commands.h"
#include "app/console.h"

int cmd_probe(const struct options *options)
{
    (void)options;
    return console_complain(EXIT_FAILED, "this build has no probe yet");
}
