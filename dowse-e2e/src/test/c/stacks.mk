# stacks.c, built in every way that changes how it is unwound. Each build is stacks/VARIANT/prog.
stacks := $(out)/stacks
no-eh-frame := -fno-asynchronous-unwind-tables -fno-unwind-tables

stack.gcc-O0 := gcc -O0
stack.gcc-O0-no-fp := gcc -O0 -fomit-frame-pointer -fcf-protection=full
stack.gcc-O2 := gcc -fcf-protection=none
stack.gcc-O2-fp-endbr := gcc -fno-omit-frame-pointer -fcf-protection=full
stack.clang-O0 := clang -O0
stack.clang-O2-endbr := clang -fcf-protection=full
stack.clang-O2-fp := clang -fno-omit-frame-pointer -fno-pie -no-pie
stack.debug-frame := gcc $(no-eh-frame)
stack.debug-frame-fp := gcc $(no-eh-frame) -fno-omit-frame-pointer
# Most of its code is in the second of three segments, as Node's is.
stack.segments := gcc -fno-pie -no-pie -Wl,--section-start=.text=0x800000,--section-start=.fini=0xc00000
stack.static := gcc -static -DSTATIC

all: $(foreach variant,gcc-O0 gcc-O0-no-fp gcc-O2 gcc-O2-fp-endbr clang-O0 clang-O2-endbr clang-O2-fp debug-frame \
	debug-frame-fp segments static no-tables no-tables-fp stripped,$(stacks)/$(variant)/prog)
all: $(stacks)/libfirst.so $(stacks)/libsecond.so $(out)/sources/stacks.c $(out)/backtraces.py

$(stacks)/%/prog: stacks.c truth.h
	mkdir -p $(@D)
	$(firstword $(stack.$*)) $(flags) $(wordlist 2,9,$(stack.$*)) $< -o $@

# gdb is given the builds that these come from, which have the same code.
$(stacks)/no-tables/prog: $(stacks)/debug-frame/prog
$(stacks)/no-tables-fp/prog: $(stacks)/debug-frame-fp/prog
$(stacks)/no-tables/prog $(stacks)/no-tables-fp/prog:
	mkdir -p $(@D)
	objcopy --remove-section .debug_frame $< $@

$(stacks)/stripped/prog: $(stacks)/gcc-O2/prog
	mkdir -p $(@D)
	strip $< -o $@

frame.first := 200
frame.second := 600

$(stacks)/lib%.so: stack-plugin.c truth.h
	mkdir -p $(@D)
	gcc $(flags) -DNAME=$* -DFRAME=$(frame.$*) -shared -fPIC $< -o $@

$(out)/backtraces.py: backtraces.py | $(out)
	cp $< $@
