# Compiles the agent into the jar's classes, as bare code that runs at any address. Maven runs this.
CLANG ?= clang
target := ../../../target
image := $(target)/classes/dev/dowse/capture/sources/patch/agent.bin
warnings := -Wall -Wextra -Wno-unused-parameter -Werror

# The agent saves only the general registers, and has no library to call.
bare := -ffreestanding -fno-builtin -fPIE -fvisibility=hidden -mgeneral-regs-only -fno-stack-protector \
	-fno-asynchronous-unwind-tables -fcf-protection=none

$(image): $(wildcard *.[chS] ../bpf/abi/*.h) ../bpf/expr/arithmetic.h agent.ld Makefile
	mkdir -p $(@D)
	$(CLANG) -O2 $(warnings) $(bare) -iquote ../bpf -nostdlib -static -Wl,--build-id=none,-T,agent.ld \
		x86_64.S agent.c -o $@
	chmod -x $@

.DELETE_ON_ERROR:
