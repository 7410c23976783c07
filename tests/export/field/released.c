/* A program written to release 0.1.0: its declarations and numbers, and its manual's example. */
#include <assert.h>
#include <stdio.h>

#include "kafedge.h"
#include "model.h"

int kafedge_inspect(const void *model, size_t model_bytes, kafedge_info *info);
int kafedge_init(kafedge_runtime *, size_t, const void *, size_t, float *, size_t);
int kafedge_step(kafedge_runtime *, float, const float *, size_t, kafedge_answer *);
int kafedge_new_unit(kafedge_runtime *);
int kafedge_predict(kafedge_runtime *, const float *, size_t, float *);
int kafedge_learn(kafedge_runtime *, const float *, size_t, float, float *);
int kafedge_unit_failed(kafedge_runtime *, float);
int kafedge_save_state(kafedge_runtime *, int, void *, size_t);
int kafedge_restore_state(kafedge_runtime *, const void *, size_t);

static_assert(KAFEDGE_STATUS_SHORT_HISTORY == 1 && KAFEDGE_STATUS_MAY_BE_LONGER == 32, "");
static_assert(KAFEDGE_ERROR_NOT_KAFEDGE == 1 && KAFEDGE_ERROR_INVALID_ARGUMENT == 19, "");

static kafedge_runtime runtime;
static float memory[KAFEDGE_MODEL_MEMORY_WORDS];

int on_boot(void) {
    return kafedge_init(&runtime, sizeof runtime, kafedge_model, sizeof kafedge_model,
                        memory, KAFEDGE_MODEL_MEMORY_WORDS);
}

bool needs_service(float age, const float reading[KAFEDGE_MODEL_COLUMNS]) {
    kafedge_answer answer; /* rul, lower, upper and status */
    int code = kafedge_step(&runtime, age, reading, KAFEDGE_MODEL_COLUMNS, &answer);
    return code != KAFEDGE_OK || answer.lower < 20;
}

/* Takes rows of an age and a reading, and reboots after each. */
int main(void) {
    static uint8_t backup[KAFEDGE_MODEL_UNIT_STATE_BYTES];
    float row[1 + KAFEDGE_MODEL_COLUMNS];
    assert(on_boot() == KAFEDGE_OK);
    while (fread(row, sizeof row, 1, stdin)) {
        putchar(needs_service(row[0], row + 1));
        assert(!kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, backup, sizeof backup));
        assert(!on_boot() && !kafedge_restore_state(&runtime, backup, sizeof backup));
    }
    return 0;
}
