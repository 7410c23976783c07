/* Flash in RAM, for `cores.py`, which leaves these functions out of its counts. */
#include "kafedge.h"

int driver_read(volatile uint8_t *area, uint32_t offset, uint8_t *block) {
    for (int at = 0; at < KAFEDGE_BLOCK_BYTES; at++) block[at] = area[offset + at];
    return 0;
}

int driver_write(volatile uint8_t *area, uint32_t offset, const uint8_t *block) {
    for (int at = 0; at < KAFEDGE_BLOCK_BYTES; at++) area[offset + at] &= block[at];
    return 0;
}

int driver_erase(volatile uint8_t *area, uint32_t offset) {
    for (int at = 0; at < PAGE_BYTES; at++) area[offset + at] = 0xff;
    return 0;
}
