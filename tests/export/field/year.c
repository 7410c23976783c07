/* A year of a unit whose model counts in days: year READINGS_A_DAY < readings > answers
 *
 * It saves every hour, loses power every few days in the midst of a save, reads its clock wrongly
 * once, and takes an update. After a reset, its host sends again what the device has lost.
 * It takes a row of floats for each day, and gives each day's answer at noon.
 */
#include "device.h"

enum { DAYS = 365, WILD_DAY = 100, UPDATE_DAY = 200, STATE_PAGES = 4 };

static float rows[DAYS][FIRST_COLUMNS];
static kafedge_answer answers[DAYS];
static long per_day, readings, resets;

static kafedge_answer take(long tick, double age) {
    /* The unit's own readings last a minute around midnight, so that taking any other would show. */
    long near = tick + per_day / 2880;
    const float *row = rows[near % per_day <= per_day / 1440 ? near / per_day % DAYS : tick % DAYS];
    kafedge_answer answer;
    assert(!kafedge_step_f64(&runtime, age, row, FIRST_COLUMNS, &answer));
    readings++;
    return answer;
}

static double age_at(long tick) { return 1 + (double)tick / (double)per_day; }

/* Resets the device, and returns the first tick that it lacks. */
static long reset(void) {
    resets++;
    return lround((boot().last_age - 1) * (double)per_day) + 1;
}

static void update(long until) {
    assert(!kafedge_save(&runtime, &states));
    model_chip.power = 1000;
    assert(!install(second, sizeof second) && reset() == until);
    assert(install(second, sizeof second) && isnan(boot().last_age));
    /* The new model starts a new unit, so the host sends it a reading for each day so far. */
    for (long tick = 0; tick < until; tick += per_day) take(tick, age_at(tick));
}

int main(int count, char **arguments) {
    assert(count == 2 && fread(rows, sizeof rows, 1, stdin) == 1);
    per_day = atol(arguments[1]);
    leave_the_factory(8, STATE_PAGES);
    boot();

    long saves = 0, newest = -1, most = 0;
    for (long tick = 0; tick < DAYS * per_day; tick++) {
        bool is_new = tick > newest;
        newest = is_new ? tick : newest;
        if (is_new && tick == UPDATE_DAY * per_day + per_day / 8) update(tick);
        if (is_new && tick == WILD_DAY * per_day + per_day / 2) {
            take(tick, 4294967295.0);
            assert(!kafedge_save(&runtime, &states) && reset() == tick);
        }
        kafedge_answer answer = take(tick, age_at(tick));
        if (tick % per_day == per_day / 2) answers[tick / per_day] = answer;
        if (is_new && tick % (per_day / 24) == 0) {
            if (++saves % 211 == 0) state_chip.power = 1 + saves % 40;
            if (kafedge_save(&runtime, &states)) tick = reset() - 1;
        }
    }
    for (int page = 0; page < STATE_PAGES; page++) {
        most = state_chip.erasures[page] > most ? state_chip.erasures[page] : most;
    }
    fprintf(stderr, "{\"readings\": %ld, \"saves\": %ld, \"resets\": %ld, \"most_erasures\": %ld}\n",
            readings, saves, resets, most);
    return fwrite(answers, sizeof answers, 1, stdout) != 1;
}
