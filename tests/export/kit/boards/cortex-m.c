/* Starts any Cortex-M, and sends its output and its exit status to the simulator by semihosting. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CPACR (*(volatile uint32_t *)0xE000ED88)
enum { SYS_WRITEC = 0x03, SYS_EXIT = 0x18, APPLICATION_EXIT = 0x20026, RUN_TIME_ERROR = 0x20023 };

extern char data_image[], data_start[], data_end[], bss_end[], stack_top[];
int main(void);
int _write(int file, const char *text, int length);

static void host(int operation, uintptr_t argument) {
    register int r0 __asm__("r0") = operation;
    register uintptr_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

__attribute__((used)) int _write(int file, const char *text, int length) {
    (void)file;
    for (int i = 0; i < length; i++) {
        host(SYS_WRITEC, (uintptr_t)&text[i]);
    }
    return length;
}

__attribute__((used)) void _exit(int status) {
    host(SYS_EXIT, status ? RUN_TIME_ERROR : APPLICATION_EXIT);
    for (;;) {
    }
}

__attribute__((noinline)) static void start(void) {
    memcpy(data_start, data_image, (uintptr_t)data_end - (uintptr_t)data_start);
    memset(data_end, 0, (uintptr_t)bss_end - (uintptr_t)data_end);
    exit(main());
}

static void reset(void) {
#ifdef __ARM_FP
    CPACR |= 0xFu << 20; /* The FPU is off at reset. */
    __asm__ volatile("dsb\n isb");
#endif
    start();
}

static void fault(void) { _exit(EXIT_FAILURE); }

__attribute__((section(".vectors"), used)) static const struct {
    char *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, fault, fault}};

/* newlib's other system calls, which a program that only prints can do without. */
#define MISSING(name) int name(void); __attribute__((used)) int name(void) { return -1; }
MISSING(_close) MISSING(_fstat) MISSING(_getpid) MISSING(_isatty) MISSING(_kill) MISSING(_lseek)
MISSING(_read)
