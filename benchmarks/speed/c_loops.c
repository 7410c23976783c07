/* Sends many rows through the C library, so that no call from Python is timed. */

#include "kafedge.h"

static kafedge_runtime runtime;

int start(const void *model, size_t bytes, float *memory, size_t words) {
    return kafedge_init(&runtime, sizeof runtime, model, bytes, memory, words);
}

/* Each loop has a row of `width` values and one `y` a turn, and leaves one answer. */

/* `y` is the age. One that does not rise starts a new unit. */
int step(size_t rows, size_t width, const float *x, const float *y, float *out) {
    int code = KAFEDGE_OK;
    for (size_t i = 0; i < rows && code == KAFEDGE_OK; i++) {
        kafedge_answer answer = {0};
        if (i > 0 && y[i] <= y[i - 1]) kafedge_new_unit(&runtime);
        code = kafedge_step(&runtime, y[i], x + i * width, width, &answer);
        out[i] = answer.rul;
    }
    return code;
}

int predict(size_t rows, size_t width, const float *x, const float *y, float *out) {
    int code = KAFEDGE_OK;
    (void)y;
    for (size_t i = 0; i < rows && code == KAFEDGE_OK; i++) {
        code = kafedge_predict(&runtime, x + i * width, width, out + i);
    }
    return code;
}

int learn(size_t rows, size_t width, const float *x, const float *y, float *out) {
    int code = KAFEDGE_OK;
    for (size_t i = 0; i < rows && code == KAFEDGE_OK; i++) {
        code = kafedge_learn(&runtime, x + i * width, width, y[i], out + i);
    }
    return code;
}

int stream(size_t rows, size_t width, const float *x, const float *y, float *out) {
    int code = KAFEDGE_OK;
    for (size_t i = 0; i < rows && code == KAFEDGE_OK; i++) {
        kafedge_report report = {0};
        code = kafedge_stream(&runtime, x + i * width, width, y + i, 1, &report);
        out[i] = report.prediction;
    }
    return code;
}
