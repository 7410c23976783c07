/* Follows units with a compiled-in model, as firmware would.
 *
 * Its sensors are the file readings.txt: on each line a unit's number, its age, and the model's
 * columns in order. It prints an answer for each line.
 */
#include <stdio.h>
#include <stdlib.h>

#include "kafedge.h"
#include "model.h" /* kafedge export model.kaf --target c -o model.h */

static kafedge_runtime runtime;
static float memory[KAFEDGE_MODEL_MEMORY_WORDS];
static uint8_t backup[KAFEDGE_MODEL_UNIT_STATE_BYTES]; /* On a board, flash or backup RAM. */

static void check(int code) {
    if (code != KAFEDGE_OK) {
        fprintf(stderr, "kafedge error %d\n", code);
        exit(EXIT_FAILURE);
    }
}

static void boot(void) {
    check(kafedge_init(&runtime, sizeof runtime, kafedge_model, sizeof kafedge_model, memory,
                       KAFEDGE_MODEL_MEMORY_WORDS));
}

static bool read_sensors(FILE *file, int *unit, float *age, float *reading) {
    int fields = fscanf(file, "%d %f", unit, age);
    for (int column = 0; column < KAFEDGE_MODEL_COLUMNS; column++) {
        fields += fscanf(file, "%f", &reading[column]);
    }
    return fields == 2 + KAFEDGE_MODEL_COLUMNS;
}

int main(void) {
    FILE *file = fopen("readings.txt", "r");
    if (!file) {
        perror("readings.txt");
        return EXIT_FAILURE;
    }
    boot();

    int unit, last_unit = -1;
    float age, reading[KAFEDGE_MODEL_COLUMNS];
    for (int count = 1; read_sensors(file, &unit, &age, reading); count++) {
        if (unit != last_unit) {
            check(kafedge_new_unit(&runtime));
            last_unit = unit;
        }
        kafedge_answer answer;
        check(kafedge_step(&runtime, age, reading, KAFEDGE_MODEL_COLUMNS, &answer));
        printf("%.9g %.9g %.9g %u\n", answer.rul, answer.lower, answer.upper,
               (unsigned)answer.status);

        /* Reboot now and then, to show that a saved state loses nothing. */
        if (count % 50 == 0) {
            check(kafedge_save_state(&runtime, KAFEDGE_PART_UNIT, backup, sizeof backup));
            boot();
            check(kafedge_restore_state(&runtime, backup, sizeof backup));
        }
    }
    return EXIT_SUCCESS;
}
