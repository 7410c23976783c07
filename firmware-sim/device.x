/* cortex-m-rt includes this file for the handlers of interrupts. There are none. */
