# Builds the native launcher. Maven runs this.
CLANG ?= clang

../../../target/launcher: launcher.c Makefile
	mkdir -p $(@D)
	$(CLANG) -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong -Wall -Wextra -Werror launcher.c -o $@
