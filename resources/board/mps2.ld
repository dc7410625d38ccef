/* Arm's MPS2 board with the AN500 image, a Cortex-M7. The emulator loads every section. */
ENTRY(reset)
SECTIONS
{
    . = 0;
    .text : { KEEP(*(.vectors)) *(.text*) *(.rodata*) }
    . = 0x20000000;
    .data : { *(.data*) }
    .bss : { *(.bss*) }
    /DISCARD/ : { *(.ARM.exidx*) }
}
stack_bottom = 0x20300000;
stack_top = 0x20400000;
ram_start = 0x60000000;
ram_end = 0x61000000;
