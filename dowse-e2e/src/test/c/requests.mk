# The services whose requests are read, and the certificate that they all use.
all: $(addprefix $(out)/,shop-go shop-go-stripped jvm/Shop.class ring-sender shop.crt shop.p12)
all: $(addprefix $(out)/,python/shop.py python/relay.py python/greeter.py node/shop.js)

# Debian's packages of Go's libraries are laid out for a build without modules.
with_packages := $(subst CGO_ENABLED=0,CGO_ENABLED=0 GO111MODULE=off GOPATH=/usr/share/gocode,$(go))

$(out)/shop-go: ../go/shop.go | $(out)
	$(with_packages) build -o $@ $<

$(out)/shop-go-stripped: ../go/shop.go | $(out)
	$(with_packages) build -ldflags='-s -w' -o $@ $<

$(out)/shop.crt: | $(out)
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 3650 \
		-keyout $(out)/shop.key -out $@ 2>/dev/null

$(out)/shop.p12: $(out)/shop.crt
	openssl pkcs12 -export -in $< -inkey $(out)/shop.key -passout pass:secret -out $@

$(addprefix $(out)/,python/shop.py python/relay.py python/greeter.py node/shop.js): $(out)/%: ../%
	install -D -m 644 $< $@
