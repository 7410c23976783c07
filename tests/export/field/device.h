/* The firmware of docs/flash.md, on simulated flash. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "../ecc_flash.h"
#include "first.h"
#include "second.h"

static ecc_flash model_chip, state_chip;
static kafedge_flash models, states;
static kafedge_runtime runtime;
static float memory[FIRST_MEMORY_WORDS + SECOND_MEMORY_WORDS];

static int start(kafedge_place place) {
    return kafedge_init(&runtime, sizeof runtime, model_chip.bytes + place.offset, place.bytes,
                        memory, sizeof memory / sizeof *memory);
}

/* The power comes back, and RAM holds anything. */
static kafedge_progress boot(void) {
    kafedge_place place;
    kafedge_progress progress;
    model_chip.power = state_chip.power = LONG_MAX;
    memset(memory, 0xa5, sizeof memory);
    assert(!kafedge_find_model(&models, &place) && !start(place));
    kafedge_restore(&runtime, &states);
    assert(!kafedge_get_progress(&runtime, &progress));
    return progress;
}

static bool install(const uint8_t *model, size_t bytes) {
    kafedge_update update;
    kafedge_place place;
    int code = kafedge_begin_update(&update, &models, bytes);
    for (size_t at = 0; at < bytes && !code; at += 61) {
        code = kafedge_continue_update(&update, &models, model + at, bytes - at < 61 ? bytes - at : 61);
    }
    return !(code || kafedge_find_update(&update, &place) || start(place) ||
             kafedge_commit_update(&update, &models, &runtime));
}

static void leave_the_factory(uint32_t unit, uint32_t state_pages) {
    models = ecc_open(&model_chip, unit, MOST_PAGES);
    states = ecc_open(&state_chip, unit, state_pages);
    assert(install(first, sizeof first));
}
