# The programs with planted causes.
all: $(addprefix $(out)/,incidents incidents-musl paired locking-go locking-go-stripped locking-rust)
all: $(addprefix $(out)/,python/locking.py jvm/Locking.class)

$(out)/incidents-musl: incidents.c | $(out)
	musl-gcc $(flags) -static $< -o $@

$(out)/locking-go: ../go/locking.go | $(out)
	$(go) build -o $@ $<

$(out)/locking-go-stripped: ../go/locking.go | $(out)
	$(go) build -ldflags='-s -w' -o $@ $<

$(out)/locking-rust: ../rust/locking.rs | $(out)
	/usr/bin/rustc --edition 2021 -D warnings -g -O $< -o $@

all: $(addprefix $(out)/,leaky leaky-musl leaky-jemalloc leaky-new-g++ leaky-new-jemalloc)

$(out)/leaky-musl: leaky.c | $(out)
	musl-gcc $(flags) $< -o $@

$(out)/leaky-jemalloc: leaky.c | $(out)
	gcc $(flags) $< -l:libjemalloc.so.2 -o $@

$(out)/leaky-new-jemalloc: ../cxx/leaky-new.cc | $(out)
	g++ $(flags) $< -l:libjemalloc.so.2 -o $@
