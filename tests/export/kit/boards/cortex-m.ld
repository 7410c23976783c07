/* The addresses of flash and RAM, and the top of the stack, come from --defsym. */
SECTIONS
{
  .text flash : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  data_image = ALIGN(8);
  .data ram : AT(data_image) { data_start = .; *(.data*) data_end = .; }
  .bss : { *(.bss*) *(COMMON) bss_end = .; end = ALIGN(8); }
}
