# What the tests need to run pods.
all: $(addprefix $(out)/,pause python/cri.py)

$(out)/python/cri.py: ../python/cri.py
	install -D -m 644 $< $@
