/* Cuts the power at every write and erasure of some saves and of an update. Prints the cuts. */
#include "device.h"

static ecc_flash before;
static float reading[FIRST_COLUMNS];

static long cut_saves(void) {
    long cuts = 0;
    /* Enough to fill both banks, and to erase the first again. */
    for (int age = 1; state_chip.erasures[0] < 2; age++) {
        kafedge_answer answer;
        static kafedge_runtime saver;
        static float own[FIRST_MEMORY_WORDS];
        if (age == 1) {
            assert(!kafedge_init(&saver, sizeof saver, first, sizeof first, own, FIRST_MEMORY_WORDS));
        }
        assert(!kafedge_step_f64(&saver, age, reading, FIRST_COLUMNS, &answer));
        before = state_chip;
        for (long power = 1;; power++, cuts++) {
            state_chip = before, state_chip.power = power;
            int code = kafedge_save(&saver, &states);
            assert(code == (state_chip.power ? KAFEDGE_OK : KAFEDGE_ERROR_FLASH_FAILED));

            kafedge_progress progress = {NAN, 0};
            state_chip.power = LONG_MAX;
            if (!kafedge_restore(&runtime, &states)) kafedge_get_progress(&runtime, &progress);
            assert(progress.changes == (uint64_t)(code ? age - 1 : age));
            if (!code) break;
            assert(!kafedge_save(&saver, &states) && !kafedge_restore(&runtime, &states));
            assert(!kafedge_get_progress(&runtime, &progress) && progress.last_age == age);
        }
    }
    return cuts;
}

static long cut_an_update(void) {
    before = model_chip;
    for (long power = 1;; power++) {
        kafedge_place place;
        model_chip = before, model_chip.power = power;
        bool is_done = install(second, sizeof second);
        assert(is_done == (model_chip.power > 0));
        model_chip.power = LONG_MAX;
        assert(!kafedge_find_model(&models, &place));
        assert(place.bytes == (is_done ? sizeof second : sizeof first));
        assert(!memcmp(model_chip.bytes + place.offset, is_done ? second : first, place.bytes));
        if (is_done) return power - 1;
    }
}

int main(void) {
    for (uint32_t unit = 8; unit <= 32; unit *= 2) {
        leave_the_factory(unit, 2);
        /* The spare bank then holds a model too, which must not come back. */
        assert(install(second, sizeof second) && install(first, sizeof first));
        boot();
        long saves = cut_saves();
        printf("%ld %ld\n", saves, cut_an_update());
        assert(boot().changes == 0);
    }
    return EXIT_SUCCESS;
}
