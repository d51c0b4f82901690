# The program in places/, built in many ways. Each build is places/VARIANT/prog, beside whatever files belong to it.
places := $(out)/places
units := $(addprefix places/,main.c lines.c functions.c values.c left/twin.c right/twin.c)
sources := $(units) places/places.h truth.h
compilers := $(foreach cc,gcc clang,$(foreach level,O0 O2,$(cc)-$(level)-dwarf4 $(cc)-$(level)-dwarf5))
usual := $(places)/gcc-O2-dwarf5/prog

how.gold := gcc -fuse-ld=gold
how.lld := clang -fuse-ld=lld
how.mold := gcc -fuse-ld=mold
how.no-pie := gcc -fno-pie -no-pie
how.compressed := gcc -gz=zlib
how.other := gcc -O1
$(foreach variant,$(compilers),$(eval how.$(variant) := $(subst dwarf,gdwarf-,$(subst -, -,$(variant)))))

all: $(foreach variant,$(compilers) gold lld mold no-pie compressed zstd split package-gcc package-clang dwz debuglink build-id mini stale,\
	$(places)/$(variant)/prog)

$(places)/%/prog: $(sources)
	mkdir -p $(@D)
	$(firstword $(how.$*)) $(flags) $(wordlist 2,9,$(how.$*)) -Wl,--build-id $(units) -o $@

# The units are compiled one by one, since two of them would write the same .dwo file.
$(places)/split/prog: $(sources)
	mkdir -p $(@D)
	cd $(@D) && for unit in $(units:.c=); do \
		gcc $(flags) -gsplit-dwarf -c $(CURDIR)/$$unit.c -o $$(echo $$unit | tr / -).o || exit; done
	gcc $(flags) $(@D)/*.o -o $@
	rm $(@D)/*.o

# gcc's package is of DWARF 4, the only kind that binutils' dwp takes.
pack.gcc := dwp
pack.clang := llvm-dwp
version.gcc := -gdwarf-4
$(places)/package-%/prog: $(sources)
	mkdir -p $(@D)
	cd $(@D) && for unit in $(units:.c=); do \
		$* $(flags) $(version.$*) -gsplit-dwarf -c $(CURDIR)/$$unit.c -o $$(echo $$unit | tr / -).o || exit; done
	$* $(flags) $(@D)/*.o -o $@
	cd $(@D) && $(pack.$*) *.dwo -o prog.dwp && rm *.o *.dwo

$(places)/zstd/prog: $(usual)
	mkdir -p $(@D)
	objcopy --compress-debug-sections=zstd $< $@

# What prog shares with a second program, its types among that, moves to common.debug.
$(places)/dwz/prog: $(usual) $(places)/other/prog
	mkdir -p $(@D)
	cp $(usual) $@
	cp $(places)/other/prog $(@D)/sibling
	cd $(@D) && dwz --multifile common.debug --relative prog sibling

$(places)/debuglink/prog: $(usual)
	mkdir -p $(@D)
	objcopy --only-keep-debug $< $@.debug
	objcopy --strip-all --add-gnu-debuglink=$@.debug $< $@

# Nothing leads from prog to its debug file but the build id.
$(places)/build-id/prog: $(usual)
	rm -rf $(@D)
	file=$(@D)/debug/.build-id/$$(readelf -n $< | sed -n 's|.*Build ID: \(..\)|\1/|p').debug && \
		mkdir -p $$(dirname $$file) && objcopy --only-keep-debug $< $$file
	objcopy --strip-all $< $@

# MiniDebugInfo: a symbol table, and no DWARF, compressed into a section.
$(places)/mini/prog: $(usual)
	mkdir -p $(@D)
	objcopy --only-keep-debug $< $@.symbols
	objcopy --strip-debug $@.symbols
	xz --force $@.symbols
	objcopy --strip-all --add-section .gnu_debugdata=$@.symbols.xz $< $@
	rm $@.symbols.xz

# The debug file that prog names is that of another build.
$(places)/stale/prog: $(places)/debuglink/prog $(places)/other/prog
	mkdir -p $(@D)
	objcopy --only-keep-debug $(places)/other/prog $@.debug
	cp $< $@

# The tests find their lines by the markers in these copies.
all: $(addprefix $(out)/sources/,$(units))

$(out)/sources/%: %
	install -D -m 644 $< $@

all: $(out)/line-hits.py

$(out)/line-hits.py: line-hits.py | $(out)
	cp $< $@
