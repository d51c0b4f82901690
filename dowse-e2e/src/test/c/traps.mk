# Programs whose debug information misleads.
all: $(addprefix $(out)/traps/,values-O0 values-gcc values-clang classes-g++ classes-clang++ classes.cc deferred)

$(out)/traps/values-O0: traps/values.c | $(out)/traps
	gcc $(flags) -O0 -Wno-psabi $< -o $@

$(out)/traps/values-gcc: traps/values.c | $(out)/traps
	gcc $(flags) -mindirect-branch=thunk -Wno-psabi $< -o $@

$(out)/traps/values-clang: traps/values.c | $(out)/traps
	clang $(flags) $< -o $@

$(out)/traps/classes-%: ../cxx/classes.cc | $(out)/traps
	$* $(flags) $< -o $@

$(out)/traps/classes.cc: ../cxx/classes.cc | $(out)/traps
	cp $< $@

$(out)/traps/deferred: ../go/deferred.go | $(out)/traps
	$(go) build -o $@ $<

$(out)/traps:
	mkdir -p $@
