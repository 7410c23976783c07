/* Runs a stream model on a few rows: it predicts each, and then learns it.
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

int main(void) {
    int same = 0;
    boot();
    for (int i = 0; i < KNOWN_ROWS; i++) {
        const struct known_row *row = &known[i];
        kafedge_report reports[@NAME@_OUTPUTS]; /* prediction, deviation and standardized_error */
        check(kafedge_stream(&runtime, row->x, @NAME@_COLUMNS, row->y,
                             @NAME@_OUTPUTS, reports));
        same += memcmp(reports, row->reports, sizeof reports) == 0;
    }
    printf("%d of %d answers are the host's\n", same, KNOWN_ROWS);
    return same == KNOWN_ROWS ? EXIT_SUCCESS : EXIT_FAILURE;
}
