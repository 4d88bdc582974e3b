/* Stands in for libFuzzer in an ordinary build: runs a target on each file named, and on pieces of it. */
#include "fuzz.h"

#include "base/mem.h"
#include "config/text_file.h"

enum {
    PIECES = 32
};

int main(int argc, char **argv)
{
    require(argc > 1);
    for (int i = 1; i < argc; i++) {
        struct buffer bytes = {0};
        struct error error;
        puts(argv[i]);
        (void)fflush(stdout);
        require(text_file_read_bytes(argv[i], &bytes, &error));
        for (size_t piece = 0; piece <= PIECES; piece++) {
            size_t size = bytes.length * piece / PIECES;
            uint8_t *data = mem_copy(buffer_text(&bytes), size, 1);
            LLVMFuzzerTestOneInput(data, size);
            free(data);
        }
        buffer_free(&bytes);
    }
    return 0;
}
