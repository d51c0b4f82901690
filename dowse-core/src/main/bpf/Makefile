# Compiles the BPF programs into the jar's classes, and abi.h into Java. Maven runs this.
CLANG ?= clang
target := ../../../target
object := $(target)/classes/dev/dowse/capture/load/dowse.bpf.o
counting := $(object:dowse.bpf.o=counting.bpf.o)
casting := $(object:dowse.bpf.o=casting.bpf.o)
scripting := $(object:dowse.bpf.o=scripting.bpf.o)
abi := $(target)/generated-sources/bpf/dev/dowse/abi/Abi.java
warnings := -Wall -Wextra -Wno-unused-parameter -Werror

MAKEFLAGS += --jobs=2

all: $(object) $(casting) $(counting) $(scripting) $(abi)

# kernel.h, contexts.h and actions.h say why there are four.
$(casting): defines := -DCASTS
$(counting): defines := -DREADS_COUNTERS
$(scripting): defines := -DRUNS_SCRIPTS

# -g makes the BTF that CO-RE needs. Debian keeps <asm/types.h> in a folder that the BPF target does not search.
$(object) $(casting) $(counting) $(scripting): $(shell find . -name '*.[ch]') Makefile
	mkdir -p $(@D)
	$(CLANG) -target bpf -mcpu=v3 -O2 -g -fdebug-prefix-map=$(CURDIR)=. $(warnings) $(defines) \
		-iquote . -idirafter /usr/include/x86_64-linux-gnu -c dowse.bpf.c -o $@

$(abi): abi.h abi.awk $(wildcard abi/*.h)
	mkdir -p $(@D)
	awk -f abi.awk abi/*.h | $(CLANG) $(warnings) -I. -x c - -o $(target)/print-abi
	$(target)/print-abi > $@

.DELETE_ON_ERROR:
