# The fixtures for Java, Python and Node. The scripts set JAVA_HOME.
jdk := $(JAVA_HOME)

all: $(addprefix $(out)/,embedder libcaller.so libcaller-sysv.so python/says.py node/says.js jvm/Says.class jvm/Upcalls.java)

$(out)/libcaller-sysv.so: flags += -Wl,--hash-style=sysv
$(out)/libcaller.so $(out)/libcaller-sysv.so: caller.c | $(out)
	gcc $(flags) -I$(jdk)/include -I$(jdk)/include/linux -shared -fPIC $< -o $@

$(out)/jvm/%.class: ../jvm/%.java
	$(jdk)/bin/javac --release 17 -encoding UTF-8 -Xlint:all -Werror -d $(@D) $<

$(out)/python/says.py $(out)/python/locking.py $(out)/node/says.js $(out)/jvm/Upcalls.java: $(out)/%: ../%
	install -D -m 644 $< $@
