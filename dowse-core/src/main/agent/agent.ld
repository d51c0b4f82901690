/* The tracer writes struct agent over the first 256 bytes. The entry follows, and the gate is the page before. */
OUTPUT_FORMAT(binary)
SECTIONS {
    . = 0x10000;
    .image : {
        gate = . - 0x1000;
        agent = .;
        QUAD(0)
        . = ALIGN(256);
        *(.entry) *(.text*) *(.rodata*)
    }
    /DISCARD/ : { *(*) }
}
