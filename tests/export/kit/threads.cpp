// Runs the known rows many times over in several threads, each with a runtime of its own.
#include <atomic>
#include <cstdio>
#include <cstring>
#include <thread>

#include "example/known.h"
#include "model.h"

static std::atomic<int> differing;

static void follow() {
    kafedge_runtime runtime;
    float memory[KAFEDGE_MODEL_MEMORY_WORDS];
    kafedge_init(&runtime, sizeof runtime, kafedge_model, sizeof kafedge_model, memory,
                 KAFEDGE_MODEL_MEMORY_WORDS);
    for (int unit = 0; unit < 2000; unit++) {
        kafedge_new_unit(&runtime);
        for (const known_row *row = known; row < known + KNOWN_ROWS / 2; row++) {
            kafedge_answer answer{};
            kafedge_step_f64(&runtime, row->age, row->reading, KAFEDGE_MODEL_COLUMNS, &answer);
            differing += std::memcmp(&answer, &row->answer, sizeof answer) != 0;
        }
    }
}

int main() {
    std::thread threads[] = {std::thread(follow), std::thread(follow), std::thread(follow)};
    for (std::thread &thread : threads) {
        thread.join();
    }
    std::printf("%d answers differ\n", differing.load());
}
