/* Exits with 0. It uses no libc, so that no 32-bit one is needed to build it. */
void _start(void) { __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); }
