#include "ui/colour.h"

#include "base/mem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    BASIC_COLOURS = 8,
    CUBE_START = 16,
    GREY_START = 232,
    INDEXED_COLOURS = 256,
    DIRECT_COLOURS = 1 << 24,
};

static bool parse_name(const char *text, struct colour *colour)
{
    static const char *const names[] = {"black", "red",     "green", "yellow",
                                        "blue",  "magenta", "cyan",  "white"};
    static const char bright[] = "bright-";
    bool is_bright = strncasecmp(text, bright, strlen(bright)) == 0;
    for (uint32_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(text + (is_bright ? strlen(bright) : 0), names[i]) == 0) {
            *colour = (struct colour){COLOUR_INDEXED, i + (is_bright ? BASIC_COLOURS : 0)};
            return true;
        }
    }
    *colour = (struct colour){0};
    return strcasecmp(text, "default") == 0;
}

bool colour_parse(const char *text, struct colour *colour)
{
    size_t length = strlen(text);
    if (length == 7 && *text == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6) {
        *colour = (struct colour){COLOUR_RGB, (uint32_t)strtoul(text + 1, NULL, 16)};
        return true;
    }
    if (length >= 1 && length <= 3 && strspn(text, "0123456789") == length) {
        *colour = (struct colour){COLOUR_INDEXED, (uint32_t)strtoul(text, NULL, 10)};
        return colour->value < INDEXED_COLOURS;
    }
    return parse_name(text, colour);
}

static int channel(uint32_t rgb, int index)
{
    return (int)(rgb >> (8 * index) & 0xff);
}

struct colour colour_mix(struct colour from, struct colour to, double share)
{
    if (from.kind != COLOUR_RGB || to.kind != COLOUR_RGB)
        return share < 0.5 ? from : to;
    struct colour mixed = {COLOUR_RGB, 0};
    for (int i = 0; i < 3; i++)
        mixed.value |= (uint32_t)lround(channel(from.value, i) * (1 - share) + channel(to.value, i) * share)
                       << (8 * i);
    return mixed;
}

/* Of xterm's palette. Users change the first 16, so those are only a guess. */
static uint32_t rgb_of_index(uint32_t index)
{
    static const uint32_t levels[] = {0, 95, 135, 175, 215, 255};
    if (index < CUBE_START)
        return (index < BASIC_COLOURS ? 0xcd : 0xff) *
                   ((index & 1) << 16 | (index & 2) << 7 | (index & 4) >> 2) +
               (index == BASIC_COLOURS ? 0x7f7f7f : 0);
    if (index >= GREY_START)
        return (8 + 10 * (index - GREY_START)) * 0x010101;
    index -= CUBE_START;
    return levels[index / 36] << 16 | levels[index / 6 % 6] << 8 | levels[index % 6];
}

static int nearest_index(uint32_t rgb)
{
    int nearest = CUBE_START, least = INT32_MAX;
    for (uint32_t index = CUBE_START; index < INDEXED_COLOURS; index++) {
        int distance = 0;
        for (int i = 0; i < 3; i++) {
            int difference = channel(rgb, i) - channel(rgb_of_index(index), i);
            distance += difference * difference;
        }
        if (distance < least) {
            least = distance;
            nearest = (int)index;
        }
    }
    return nearest;
}

/* By hue. A grey becomes the default colour: black or white would vanish on one background or the other. */
static int nearest_basic(uint32_t rgb)
{
    int red = channel(rgb, 2), green = channel(rgb, 1), blue = channel(rgb, 0);
    double high = fmax(red, fmax(green, blue)), low = fmin(red, fmin(green, blue)), middle = (high + low) / 2;
    if (high - low < 40)
        return -1;
    return (red > middle) | (green > middle) << 1 | (blue > middle) << 2;
}

int colour_number(struct colour colour, int colours)
{
    if (colour.kind == COLOUR_DEFAULT || colours < BASIC_COLOURS)
        return -1;
    bool indexed = colour.kind == COLOUR_INDEXED;
    if (indexed && colour.value < BASIC_COLOURS)
        return (int)colour.value;
    uint32_t rgb = indexed ? rgb_of_index(colour.value) : colour.value;
    if (colours >= DIRECT_COLOURS) /* where the lowest numbers still mean the basic colours */
        return rgb < BASIC_COLOURS ? BASIC_COLOURS : (int)rgb;
    if (indexed && (int)colour.value < colours && (colour.value < CUBE_START || colours >= INDEXED_COLOURS))
        return (int)colour.value;
    return colours >= INDEXED_COLOURS ? nearest_index(rgb) : nearest_basic(rgb);
}
