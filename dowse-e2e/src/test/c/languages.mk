# The fixtures in C++, Rust and Go. The compilers are Debian's, whatever else is on the path.
all: $(addprefix $(out)/,names-g++ names-clang++ exceptions-g++ exceptions-clang++)
all: $(addprefix $(out)/,mycrate mycrate-O0 goroutines goroutines-O0)

go := GOCACHE=$(abspath $(out)/../go-cache) GOPATH=$(abspath $(out)/../go-path) GOENV=off GOFLAGS= GOPROXY=off \
	CGO_ENABLED=0 env -u GOROOT /usr/bin/go

$(out)/%-g++: ../cxx/%.cc truth.h | $(out)
	g++ $(flags) $< -o $@

$(out)/%-clang++: ../cxx/%.cc truth.h | $(out)
	clang++ $(flags) $< -o $@

$(out)/mycrate: ../rust/mycrate.rs | $(out)
	/usr/bin/rustc --edition 2021 -D warnings -g -O $< -o $@

$(out)/mycrate-O0: ../rust/mycrate.rs | $(out)
	/usr/bin/rustc --edition 2021 -D warnings -g -C prefer-dynamic --crate-name mycrate $< -o $@

$(out)/goroutines: ../go/goroutines.go | $(out)
	$(go) build -o $@ $<

$(out)/goroutines-O0: ../go/goroutines.go | $(out)
	$(go) build -gcflags='-N -l' -o $@ $<

vpath %.cc ../cxx
vpath %.rs ../rust
vpath %.go ../go
all: $(addprefix $(out)/sources/,names.cc mycrate.rs goroutines.go)

all: $(out)/parking $(out)/switches $(out)/switches-stripped

$(out)/switches $(out)/parking: $(out)/%: ../go/%.go | $(out)
	$(subst CGO_ENABLED=0,CGO_ENABLED=1,$(go)) build -o $@ $<

$(out)/switches-stripped: $(out)/switches
	strip --strip-debug $< -o $@

all: $(out)/clock $(out)/identities $(out)/identities-stripped

$(out)/clock $(out)/identities: $(out)/%: ../go/%.go | $(out)
	$(go) build -o $@ $<

$(out)/identities-stripped: ../go/identities.go | $(out)
	$(go) build -ldflags='-s -w' -o $@ $<

all: $(out)/callbacks $(out)/libcallbacks.so

$(out)/callbacks: ../go/callbacks.go ../go/callbacks_c.go | $(out)
	$(subst CGO_ENABLED=0,CGO_ENABLED=1,$(go)) build -o $@ $^

$(out)/libcallbacks.so: ../go/callbacks.go ../go/callbacks_c.go | $(out)
	$(subst CGO_ENABLED=0,CGO_ENABLED=1,$(go)) build -buildmode=c-shared -o $@ $^
