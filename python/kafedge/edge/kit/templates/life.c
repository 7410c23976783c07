/* Follows two units with a life model, on made-up readings with gaps and spikes.
 * It compares every bit of the answers with the host's, and returns 0 if all are the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "kafedge.h"
#include "known.h"
#include "model.h"

static kafedge_runtime runtime;
static float memory[@NAME@_MEMORY_WORDS];

static void check(int code) {
    if (code != KAFEDGE_OK) {
        printf("kafedge error %d\n", code);
        exit(EXIT_FAILURE);
    }
}

static void boot(void) {
    check(kafedge_init(&runtime, sizeof runtime, @name@, sizeof @name@, memory,
                       @NAME@_MEMORY_WORDS));
}

/* A saved state carries the unit's history across a reset. */
static void save_and_reboot(void) {
    static uint8_t backup[@NAME@_UNIT_STATE_BYTES]; /* On a board, in backup RAM. */
    check(kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, backup, sizeof backup));
    boot();
    check(kafedge_restore_state(&runtime, backup, sizeof backup));
}

static void replace_unit(float failed_at) {
#if KNOWN_LEARNING
    check(kafedge_unit_failed(&runtime, failed_at));
#else
    (void)failed_at;
    check(kafedge_new_unit(&runtime));
#endif
}

int main(void) {
    int same = 0;
    boot();
    for (int i = 0; i < KNOWN_ROWS; i++) {
        const struct known_row *row = &known[i];
        kafedge_answer answer; /* rul, lower, upper and status */
        check(kafedge_step_f64(&runtime, row->age, row->reading, @NAME@_COLUMNS, &answer));
        same += memcmp(&answer, &row->answer, sizeof answer) == 0;

        if (i == KNOWN_ROWS / 4) {
            save_and_reboot();
        } else if (i == KNOWN_ROWS / 2 - 1) {
            replace_unit((float)row->age);
        }
    }
    printf("%d of %d answers are the host's\n", same, KNOWN_ROWS);
    return same == KNOWN_ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}
