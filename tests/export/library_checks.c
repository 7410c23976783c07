/* Checks the C library's refusals, with and without KAFEDGE_LEARN, on the host and through a kit. */
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "ecc_flash.h"
#include "kafedge.h"
#include "learning_filter.h" /* LMS with step size 0.5, whose one weight is 0.5 */
#include "learning_life.h"
#include "life.h"
#include "stream.h" /* No inputs, and two outputs that have stayed at 7 and 9 */

#ifndef STRIDE
#define STRIDE 1 /* A simulator has time to damage only some of a model's bits. */
#endif
#define WORDS (LEARNING_LIFE_MEMORY_WORDS + 1)
#define EXPECT(error, call) assert((call) == KAFEDGE_ERROR_##error)
#define OK(call) assert((call) == KAFEDGE_OK)

static kafedge_runtime runtime;
static float memory[WORDS], reading[LIFE_COLUMNS];
static kafedge_answer answer;

static int init(const void *model, size_t bytes) {
    return kafedge_init(&runtime, sizeof runtime, model, bytes, memory, WORDS);
}

static int step(float age) { return kafedge_step(&runtime, age, reading, LIFE_COLUMNS, &answer); }

static void damaged_models(void) {
    static alignas(4) uint8_t slot[LIFE_BYTES + 100];
    memset(slot, 0xff, sizeof slot);
    memcpy(slot, life, sizeof life);
    OK(init(slot, sizeof slot));
    for (size_t length = 0; length < sizeof life; length++) {
        EXPECT(CUT_OFF, init(life, length));
    }
    for (size_t bit = 0; bit < 8 * sizeof life; bit += STRIDE) {
        slot[bit / 8] ^= 1 << bit % 8;
        assert(init(slot, sizeof life) != KAFEDGE_OK && init(slot, sizeof slot) != KAFEDGE_OK);
        slot[bit / 8] ^= 1 << bit % 8;
    }
    EXPECT(INVALID_ARGUMENT, step(1));
    memcpy(slot + 1, life, sizeof life);
    EXPECT(MISALIGNED, init(slot + 1, sizeof life));
}

static void bad_arguments(void) {
    kafedge_info info;
    OK(kafedge_inspect(life, sizeof life, &info));
    assert(info.has_life && !info.learns && info.columns == LIFE_COLUMNS);
    assert(info.memory_words == LIFE_MEMORY_WORDS);
    assert(info.state_bytes[KAFEDGE_PART_UNIT] == LIFE_UNIT_STATE_BYTES);

    size_t words = info.memory_words;
    EXPECT(TOO_LITTLE_MEMORY, kafedge_init(&runtime, sizeof runtime, life, sizeof life, memory, words - 1));
    EXPECT(TOO_LITTLE_MEMORY, kafedge_init(&runtime, sizeof runtime / 2, life, sizeof life, memory, words));
    EXPECT(INVALID_ARGUMENT, kafedge_init(NULL, sizeof runtime, life, sizeof life, memory, words));
    EXPECT(INVALID_ARGUMENT, init(NULL, sizeof life));

    memory[words] = 42;
    OK(init(life, sizeof life));
    OK(step(5));
    assert(memory[words] == 42);
    EXPECT(AGE_DID_NOT_INCREASE, step(5));
    EXPECT(WRONG_WIDTH, kafedge_step(&runtime, 6, reading, LIFE_COLUMNS - 1, &answer));
    EXPECT(INVALID_ARGUMENT, kafedge_step(&runtime, 6, reading, LIFE_COLUMNS, NULL));
    EXPECT(NOT_APPLICABLE, kafedge_predict(&runtime, reading, LIFE_COLUMNS, &answer.rul));
    assert(step(NAN) != KAFEDGE_OK);
    OK(step(6));
    kafedge_runtime copy = runtime;
    EXPECT(INVALID_ARGUMENT, kafedge_new_unit(&copy));
}

static void saved_state(void) {
    uint8_t state[LIFE_UNIT_STATE_BYTES];
    OK(init(life, sizeof life));
    OK(step(5));
    OK(kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, state, sizeof state));
    EXPECT(TOO_LITTLE_MEMORY, kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, state, sizeof state - 1));
    EXPECT(INVALID_ARGUMENT, kafedge_save_state(&runtime, -1, state, sizeof state));

    OK(init(life, sizeof life));
    for (size_t bit = 0; bit < 8 * sizeof state; bit++) {
        state[bit / 8] ^= 1 << bit % 8;
        assert(kafedge_restore_state(&runtime, state, sizeof state) != KAFEDGE_OK);
        state[bit / 8] ^= 1 << bit % 8;
    }
    EXPECT(WRONG_KIND, kafedge_restore_state(&runtime, life, sizeof life));
    OK(step(1));
    OK(kafedge_restore_state(&runtime, state, sizeof state));
    EXPECT(AGE_DID_NOT_INCREASE, step(5));

#ifdef KAFEDGE_LEARN
    OK(init(learning_life, sizeof learning_life));
    EXPECT(OTHER_MODEL, kafedge_restore_state(&runtime, state, sizeof state));
#endif
}

static void newer_state(void) {
    uint8_t states[2][LIFE_UNIT_STATE_BYTES];
    kafedge_progress older, newer;
    OK(init(life, sizeof life));
    OK(kafedge_get_progress(&runtime, &newer));
    assert(isnan(newer.last_age) && newer.changes == 0);
    OK(kafedge_step_f64(&runtime, 315600000.1, reading, LIFE_COLUMNS, &answer));
    OK(kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, states[0], sizeof states[0]));

    /* The count goes on across a reboot and a new unit, though the age falls. */
    OK(init(life, sizeof life));
    OK(kafedge_restore_state(&runtime, states[0], sizeof states[0]));
    OK(kafedge_new_unit(&runtime));
    OK(step(1));
    OK(kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, states[1], sizeof states[1]));
    OK(kafedge_inspect_state(states[0], sizeof states[0], &older));
    OK(kafedge_inspect_state(states[1], sizeof states[1], &newer));
    assert(older.last_age == 315600000.1 && older.changes == 1);
    assert(newer.last_age == 1 && newer.changes == 3);
    EXPECT(WRONG_KIND, kafedge_inspect_state(life, sizeof life, &newer));
}

static void in_flash(void) {
    static ecc_flash chip;
    static kafedge_update update;
    kafedge_place place;
    kafedge_flash flash = ecc_open(&chip, 8, MOST_PAGES);
    EXPECT(NO_MODEL, kafedge_find_model(&flash, &place));
    EXPECT(OUT_OF_ORDER, kafedge_continue_update(&update, &flash, life, 1));
    EXPECT(FLASH_TOO_SMALL, kafedge_begin_update(&update, &flash, sizeof chip.bytes / 2));
    OK(kafedge_begin_update(&update, &flash, sizeof life));
    EXPECT(OUT_OF_ORDER, kafedge_find_update(&update, &place));
    OK(kafedge_continue_update(&update, &flash, life, sizeof life));
    OK(kafedge_find_update(&update, &place));
    OK(init(chip.bytes + place.offset, place.bytes));
    OK(kafedge_commit_update(&update, &flash, &runtime));
    OK(kafedge_find_model(&flash, &place));
    assert(place.bytes == sizeof life && !memcmp(chip.bytes + place.offset, life, sizeof life));

    OK(init(life, sizeof life));
    flash = ecc_open(&chip, 32, 2);
    EXPECT(NOT_KAFEDGE, kafedge_restore(&runtime, &flash));
    OK(step(5));
    OK(kafedge_save(&runtime, &flash));
    OK(step(6));
    chip.power = 2;
    EXPECT(FLASH_FAILED, kafedge_save(&runtime, &flash));
    chip.power = LONG_MAX;
    OK(kafedge_restore(&runtime, &flash));
    EXPECT(AGE_DID_NOT_INCREASE, step(5));
    OK(step(6));

    flash.bytes = PAGE;
    EXPECT(FLASH_TOO_SMALL, kafedge_save(&runtime, &flash));
    flash.page_bytes = 0;
    EXPECT(INVALID_ARGUMENT, kafedge_save(&runtime, &flash));
    EXPECT(INVALID_ARGUMENT, kafedge_save(&runtime, NULL));
}

#ifdef KAFEDGE_LEARN
static void learning(void) {
    float x = 1, output;
    uint8_t learned[LEARNING_FILTER_LEARNED_STATE_BYTES];
    OK(init(learning_filter, sizeof learning_filter));
    EXPECT(NOT_FINITE, kafedge_learn(&runtime, &x, 1, NAN, &output));
    OK(kafedge_learn(&runtime, &x, 1, 1, &output));
    assert(output == 0.5f);
    OK(kafedge_save_state(&runtime, KAFEDGE_PART_LEARNED, learned, sizeof learned));
    OK(init(learning_filter, sizeof learning_filter));
    OK(kafedge_restore_state(&runtime, learned, sizeof learned));
    OK(kafedge_predict(&runtime, &x, 1, &output));
    assert(output == 0.75f);

    static ecc_flash chip;
    kafedge_flash flash = ecc_open(&chip, 16, 2);
    OK(kafedge_save(&runtime, &flash));
    OK(init(learning_life, sizeof learning_life));
    EXPECT(OTHER_MODEL, kafedge_restore(&runtime, &flash));
    OK(init(learning_filter, sizeof learning_filter));
    OK(kafedge_restore(&runtime, &flash));
    OK(kafedge_predict(&runtime, &x, 1, &output));
    assert(output == 0.75f);
    EXPECT(NOT_APPLICABLE, kafedge_unit_failed(&runtime, 1));

    kafedge_report reports[2];
    const float targets[2] = {8, NAN};
    static float room[STREAM_MEMORY_WORDS];
    OK(kafedge_init(&runtime, sizeof runtime, stream, sizeof stream, room, STREAM_MEMORY_WORDS));
    EXPECT(WRONG_WIDTH, kafedge_stream(&runtime, NULL, 0, targets, 1, reports));
    OK(kafedge_stream(&runtime, NULL, 0, NULL, 2, reports));
    assert(reports[0].prediction == 7 && reports[1].prediction == 9);
    OK(kafedge_stream(&runtime, NULL, 0, targets, 2, reports));
    assert(reports[0].standardized_error > 5 && reports[1].standardized_error == 0);

    OK(init(learning_life, sizeof learning_life));
    OK(step(5));
    EXPECT(AGE_DID_NOT_INCREASE, kafedge_unit_failed(&runtime, 4));
    OK(kafedge_unit_failed(&runtime, 5));
    OK(step(1));
}
#else
static void learning(void) {
    EXPECT(NEEDS_LEARNING, init(learning_filter, sizeof learning_filter));
    EXPECT(NEEDS_LEARNING, init(stream, sizeof stream));
}
#endif

int main(void) {
    for (int column = 0; column < LIFE_COLUMNS; column++) {
        reading[column] = NAN;
    }
    EXPECT(INVALID_ARGUMENT, step(1));
    damaged_models();
    bad_arguments();
    saved_state();
    newer_state();
    in_flash();
    learning();
    return EXIT_SUCCESS;
}
