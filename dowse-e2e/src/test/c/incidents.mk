# The programs with planted causes.
all: $(addprefix $(out)/,incidents incidents-musl locking-go locking-go-stripped locking-rust)
all: $(addprefix $(out)/,python/locking.py jvm/Locking.class)

$(out)/incidents-musl: incidents.c | $(out)
	musl-gcc $(flags) -static $< -o $@

$(out)/locking-go: ../go/locking.go | $(out)
	$(go) build -o $@ $<

$(out)/locking-go-stripped: ../go/locking.go | $(out)
	$(go) build -ldflags='-s -w' -o $@ $<

$(out)/locking-rust: ../rust/locking.rs | $(out)
	/usr/bin/rustc --edition 2021 -D warnings -g -O $< -o $@
