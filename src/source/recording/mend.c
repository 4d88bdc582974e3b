#include "source/recording/mend.h"

#include "source/recording/lines.h"
#include "source/recording/playback.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

static bool is_json(const char *text, size_t length)
{
    json_t *value = json_loadb(text, length, JSON_ALLOW_NUL, NULL);
    bool parsed = value != NULL;
    json_decref(value);
    return parsed;
}

static size_t sound_plain_length(const char *bytes, size_t size)
{
    const char *newline = memrchr(bytes, '\n', size);
    size_t last = newline ? (size_t)(newline - bytes) + 1 : 0;
    return !last || is_json(bytes + last, size - last) ? size : last;
}

static bool is_tear(const char *bytes, size_t size, size_t zstd_result)
{
    while (size && !bytes[size - 1])
        size--;
    return size < sizeof(uint32_t) || ZSTD_getErrorCode(zstd_result) == ZSTD_error_srcSize_wrong;
}

/* SIZE_MAX if it is damaged otherwise than by a tear. */
static size_t sound_zstd_length(const char *bytes, size_t size)
{
    size_t sound = 0, written = lines_written_length(bytes, size);
    while (sound < written) {
        size_t frame = ZSTD_findFrameCompressedSize(bytes + sound, written - sound);
        if (ZSTD_isError(frame))
            return is_tear(bytes + sound, written - sound, frame) ? sound : SIZE_MAX;
        sound += frame;
    }
    return sound;
}

static bool salvage(int fd, size_t from, struct buffer *owed)
{
    struct error ignored;
    struct line line;
    lseek(fd, (off_t)from, SEEK_SET);
    struct lines *lines = lines_new(fd);
    size_t most_bytes = (size_t)LINES_FREELY_UNPACKED_MB << 20;
    while (owed->length < most_bytes && lines_next(lines, &line, &ignored) == LINE_READ &&
           is_json(line.text, line.length)) {
        buffer_append(owed, line.text, line.length);
        buffer_putc(owed, '\n');
    }
    lines_free(lines);
    return owed->length < most_bytes;
}

/* A file whose very first write was torn has nothing to keep. */
static bool has_only_a_torn_header(const char *bytes, size_t size)
{
    static const char header[] = "{\"lagtop_recording\":1";
    return size <= strlen(header) && memcmp(bytes, header, size) == 0;
}

static bool is_recording(int fd, const char *path, struct error *error)
{
    lseek(fd, 0, SEEK_SET);
    struct playback *playback = playback_new(fd, path, error);
    bool opened = playback != NULL;
    playback_free(playback);
    return opened || error_set(error, "%s. It is left as it is: record to another file", error->text);
}

bool mend_recording(int fd, const char *path, bool *compressed, struct buffer *owed, struct error *error)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END), sound = 0;
    char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    bool is_zstd = lines_is_zstd(bytes, size), is_stub = has_only_a_torn_header(bytes, size);
    if (!is_stub)
        sound = is_zstd ? sound_zstd_length(bytes, size) : sound_plain_length(bytes, size);
    bool ends_a_line = !sound || (!is_zstd && sound != SIZE_MAX && bytes[sound - 1] == '\n');
    munmap(bytes, size);

    if (!is_stub && !is_recording(fd, path, error))
        return false;
    if (!ends_a_line)
        buffer_putc(owed, '\n');
    if (sound == SIZE_MAX || (is_zstd && sound < size && !salvage(fd, sound, owed)))
        return error_set(error, "%s is too damaged to mend, and is left as it is: record to another file",
                         path);
    if (sound < size && ftruncate(fd, (off_t)sound) != 0)
        return error_set(error, "cannot mend the torn end of %s: %s", path, strerror(errno));
    *compressed = is_stub ? *compressed : is_zstd;
    return true;
}
