/* Scribbles on an update, which a library that checks for overflow answers with a panic. */
#include <stdlib.h>

#include "../ecc_flash.h"

static void on_panic(void) { _Exit(EXIT_SUCCESS); }

int main(void) {
    static ecc_flash chip;
    static const uint8_t piece[KAFEDGE_BLOCK_BYTES];
    kafedge_flash flash = ecc_open(&chip, 8, 2);
    kafedge_update update;
    kafedge_on_panic(on_panic);
    kafedge_begin_update(&update, &flash, sizeof piece);
    update.opaque[0] = SIZE_MAX;
    kafedge_continue_update(&update, &flash, piece, sizeof piece);
    return EXIT_FAILURE;
}
