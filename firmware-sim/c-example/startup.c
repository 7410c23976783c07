/* Starts QEMU's mps2-an386 board. Your own board's start-up code takes the place of this file. */
#include <stdint.h>

#define STACK_TOP 0x20400000
#define CPACR (*(volatile uint32_t *)0xE000ED88)

void _start(void); /* newlib's, which calls main */

static void reset(void) {
    CPACR |= 0xFu << 20; /* The FPU is off at reset. */
    __asm__ volatile("dsb\n isb");
    _start();
}

__attribute__((section(".vectors"), used)) void (*const vectors[])(void) = {
    (void (*)(void))STACK_TOP,
    reset,
};
