/* Flash with ECC, behind the library's callbacks. It takes `unit` bytes at once, and once only.
 * When its power runs out, the unit in hand is torn, and reading that fails until it is erased. */
#include <assert.h>
#include <limits.h>
#include <stdalign.h>
#include <string.h>

#include "kafedge.h"

enum { PAGE = 2048, MOST_PAGES = 16 };
enum { WRITTEN, ERASED, TORN };

typedef struct {
    alignas(4) uint8_t bytes[MOST_PAGES * PAGE];
    uint8_t cells[MOST_PAGES * PAGE / 8];
    uint32_t unit, pages;
    long power; /* The units that it can still write or erase. */
    long erasures[MOST_PAGES];
} ecc_flash;

static int ecc_set(ecc_flash *flash, uint32_t offset, const uint8_t *from) {
    uint8_t *cell = &flash->cells[offset / flash->unit];
    if (flash->power == 0) return 1;
    assert(offset < flash->pages * PAGE && (!from || *cell == ERASED));
    *cell = --flash->power == 0 ? TORN : from ? WRITTEN : ERASED;
    for (uint32_t at = 0; at < flash->unit; at++) flash->bytes[offset + at] = from ? from[at] : 0xff;
    return 0;
}

static int ecc_read(void *context, uint32_t offset, uint8_t *block) {
    ecc_flash *flash = context;
    assert(offset + KAFEDGE_BLOCK_BYTES <= flash->pages * PAGE);
    for (uint32_t at = 0; at < KAFEDGE_BLOCK_BYTES; at += flash->unit) {
        if (flash->power == 0 || flash->cells[(offset + at) / flash->unit] == TORN) return 1;
    }
    memcpy(block, flash->bytes + offset, KAFEDGE_BLOCK_BYTES);
    return 0;
}

static int ecc_write(void *context, uint32_t offset, const uint8_t *block) {
    ecc_flash *flash = context;
    assert(offset % KAFEDGE_BLOCK_BYTES == 0);
    for (uint32_t at = 0; at < KAFEDGE_BLOCK_BYTES; at += flash->unit) {
        if (ecc_set(flash, offset + at, block + at)) return 1;
    }
    return 0;
}

static int ecc_erase(void *context, uint32_t offset) {
    ecc_flash *flash = context;
    assert(offset % PAGE == 0);
    flash->erasures[offset / PAGE]++;
    for (uint32_t at = 0; at < PAGE; at += flash->unit) {
        if (ecc_set(flash, offset + at, NULL)) return 1;
    }
    return 0;
}

/* Makes `flash` so many pages that were never erased, and returns its driver. */
static kafedge_flash ecc_open(ecc_flash *flash, uint32_t unit, uint32_t pages) {
    memset(flash, 0, sizeof *flash);
    flash->unit = unit, flash->pages = pages, flash->power = LONG_MAX;
    return (kafedge_flash){ecc_read, ecc_write, ecc_erase, flash, pages * PAGE, PAGE};
}
