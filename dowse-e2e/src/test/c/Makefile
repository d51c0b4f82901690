# Builds the programs that the end-to-end tests trace. scripts/e2e runs this.
out := ../../../target/fixtures
flags := -O2 -g -Wall -Wextra -Wno-unused-parameter -Werror -pthread
plain := adopt dynasty nested licensed embedder churn crowd planter service waits workers loop mover inheritance faults returns markers plugin-host scripted shortcuts $(basename $(wildcard family-*.c))

all: $(addprefix $(out)/,$(plain) workers-no-pie workers-static workers-stripped library-user compat32 requests32)
all: $(addprefix $(out)/,symbols-user markers-O0 markers-clang many shortcuts-handling mover-static mover-in-library)
all: $(addprefix $(out)/,libcatcher.so $(addprefix licensed-,catching switching walking))
all: $(addprefix $(out)/,patched patched-no-pie patched-musl returns-forking)

$(out)/%: %.c expect.h truth.h | $(out)
	gcc $(flags) $< -o $@

$(out)/workers-no-pie: workers.c | $(out)
	clang $(flags) -fno-pie -no-pie $< -o $@

$(out)/workers-static: workers.c | $(out)
	gcc $(flags) -static $< -o $@

$(out)/workers-stripped: $(out)/workers
	strip $< -o $@

$(out)/times%/libtwice.so.1: library.c
	mkdir -p $(@D)
	gcc $(flags) -DFACTOR=$* -shared -fPIC -Wl,-soname,libtwice.so.1 $< -o $@

$(out)/library-user: library-user.c $(out)/times2/libtwice.so.1 $(out)/times3/libtwice.so.1
	gcc $(flags) $< $(out)/times2/libtwice.so.1 -Wl,--enable-new-dtags,-rpath,'$$ORIGIN/times2' -o $@

$(out)/compat32 $(out)/requests32: $(out)/%: %.c | $(out)
	gcc $(filter-out -pthread,$(flags)) -m32 -static -nostdlib -fno-pie -no-pie -fno-stack-protector $< -o $@

$(out)/libsymbols.so: symbols.c symbols.map truth.h | $(out)
	gcc $(flags) -shared -fPIC -Wl,-soname,libsymbols.so,--version-script=symbols.map $< -o $@

$(out)/symbols-user: symbols-user.c $(out)/libsymbols.so
	gcc $(flags) -fno-builtin $^ -Wl,-rpath,'$$ORIGIN' -o $@

$(out)/markers-O0: markers.c truth.h | $(out)
	gcc $(flags) -O0 -fno-pie -no-pie $< -o $@

$(out)/markers-clang: markers.c truth.h | $(out)
	clang $(flags) -fuse-ld=lld $< -o $@

$(out)/shortcuts-handling: shortcuts.c | $(out)
	gcc $(flags) -DHANDLES_SIGNALS $< -o $@

$(out)/patched-no-pie: patched.c truth.h | $(out)
	gcc $(flags) -fno-pie -no-pie $< -o $@

# Debian's musl has no headers of the kernel.
$(out)/patched-musl: patched.c truth.h | $(out)
	musl-gcc $(flags) -static -idirafter /usr/include -idirafter /usr/include/x86_64-linux-gnu $< -o $@

# A file that imports vfork is not patched.
$(out)/returns-forking: returns.c truth.h | $(out)
	gcc $(flags) -Dvfork=fork -Wno-missing-attributes $< -o $@

$(out)/libcatcher.so: catcher.cc | $(out)
	g++ $(flags) -shared -fPIC $< -o $@

$(out)/licensed-catching: licensed.c $(out)/libcatcher.so
	gcc $(flags) $< -Wl,--no-as-needed,-rpath,'$$ORIGIN' -L$(out) -lcatcher -o $@

$(out)/licensed-switching: licensed.c | $(out)
	gcc $(flags) -DSWITCHES $< -o $@

$(out)/licensed-walking: licensed.c | $(out)
	gcc $(flags) -DWALKS -fno-omit-frame-pointer $< -o $@

$(out)/mover-static: mover.c | $(out)
	gcc $(flags) -static $< -o $@

$(out)/libmover.so: mover.c | $(out)
	gcc $(flags) -fuse-ld=lld -Wl,-soname,libmover.so -shared -fPIC $< -o $@

$(out)/mover-in-library: $(out)/libmover.so
	gcc $(flags) $< -Wl,-rpath,'$$ORIGIN' -o $@

$(out)/many: many.c truth.h | $(out)
	seq -f 'STEP(%g)' 2500 >$(out)/steps.inc
	gcc $(flags) -O1 -I$(out) $< -o $@

include places.mk containers.mk languages.mk incidents.mk requests.mk runtimes.mk stacks.mk traps.mk

$(out):
	mkdir -p $@

.SECONDARY:
.DELETE_ON_ERROR:
