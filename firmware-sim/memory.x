/* Arm MPS2 with the AN386 image. The board has no flash: its code SRAM and its PSRAM stand in. */
MEMORY
{
  FLASH   : ORIGIN = 0x00000000, LENGTH = 256K
  STACK   : ORIGIN = 0x20000000, LENGTH = 8K
  RAM     : ORIGIN = 0x20002000, LENGTH = 4M - 8K
  BANKS   : ORIGIN = 0x21000000, LENGTH = 16M
}

/* The stack lies below the data, so that an overflow faults and corrupts nothing. */
_stack_end = ORIGIN(STACK);
_stack_start = ORIGIN(STACK) + LENGTH(STACK);

_ram_end = ORIGIN(RAM) + LENGTH(RAM);
_banks_start = ORIGIN(BANKS);
_banks_end = ORIGIN(BANKS) + LENGTH(BANKS);
