/* Runs the C of docs/flash.md, which the test puts in manual.h, on simulated flash. */
#include <math.h>

#include "../ecc_flash.h"
#include "model.h"
#include "second.h"

static ecc_flash model_chip, state_chip;
static kafedge_runtime runtime;
static float memory[KAFEDGE_MODEL_MEMORY_WORDS + SECOND_MEMORY_WORDS];

#define my_read ecc_read
#define my_write ecc_write
#define my_erase ecc_erase
#define STATES_START (&state_chip)
#define MODELS_START (&model_chip)
#include "manual.h"

static double last_age(void) {
    kafedge_progress progress;
    assert(!kafedge_get_progress(&runtime, &progress));
    return progress.last_age;
}

static void run_until(int end) {
    float reading[KAFEDGE_MODEL_COLUMNS] = {0};
    kafedge_answer answer;
    for (int age = isnan(last_age()) ? 1 : last_age() + 1; age <= end; age++) {
        assert(!kafedge_step_f64(&runtime, age, reading, KAFEDGE_MODEL_COLUMNS, &answer));
    }
}

static int send(const uint8_t *model, size_t bytes, size_t sent) {
    assert(!on_offer(bytes, SECOND_INPUT_ID) && !on_piece(model, sent));
    return on_last_piece();
}

int main(void) {
    kafedge_place place;
    ecc_open(&model_chip, 8, models.bytes / PAGE);
    ecc_open(&state_chip, 8, states.bytes / PAGE);
    assert(!on_boot());
    run_until(10);
    assert(!every_hour());
    run_until(15);
    assert(!on_boot() && last_age() == 10);
    assert(!on_replacement() && !on_boot() && isnan(last_age()));

    run_until(20);
    assert(on_offer(sizeof second, ~SECOND_INPUT_ID));
    assert(send(second, sizeof second, 100) && last_age() == 20);
    assert(!send(kafedge_model, sizeof kafedge_model, sizeof kafedge_model) && last_age() == 20);
    assert(!send(second, sizeof second, sizeof second) && isnan(last_age()));
    assert(!kafedge_find_model(&models, &place) && place.bytes == sizeof second);
}
