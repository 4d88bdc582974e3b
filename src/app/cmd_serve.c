#include "app/commands.h"
#include "app/console.h"

int cmd_serve(const struct options *options)
{
    (void)options;
    return console_complain(EXIT_FAILED, "serve is not available in this build");
}
