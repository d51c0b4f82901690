# Makes page.html in the jar's classes: the markup, the bundled style and script, and the licences of what is bundled.
# Maven runs this. "make check" lints and checks types, and "make format" formats.
target := ../../../target
work := $(target)/page
page := $(target)/classes/dev/dowse/output/html/page.html
sources := $(wildcard *.ts *.css *.html *.json)
install := npm ci --prefix $(work) --ignore-scripts --no-audit --no-fund --prefer-offline --loglevel=error
linted := --config-path=. . $(abspath ../../../../dowse-e2e/src/test/js)
tools := $(work)/node_modules/.bin

$(page): $(sources) $(work)/installed Makefile
	mkdir -p $(@D)
	NODE_PATH=$(work)/node_modules $(tools)/esbuild main.ts --bundle --minify --log-level=warning --outdir=$(work)
	cd $(work)/node_modules && tail -n +1 d3-*/LICENSE internmap/LICENSE | sed 's/&/\&amp;/g; s/</\&lt;/g' >../licences.txt
	sed -e '/<style>/r $(work)/main.css' -e '/<script>/r $(work)/main.js' -e '/<pre>/r $(work)/licences.txt' page.html >$@

$(work)/installed: package.json package-lock.json
	mkdir -p $(work)
	cp $^ $(work)
	$(install) --omit=dev
	touch $@

$(work)/node_modules/typescript: $(work)/installed
	$(install) --include=dev

# The compiler looks for packages beside the sources.
check: $(work)/node_modules/typescript
	$(tools)/biome ci --colors=off --error-on-warnings $(linted)
	rm -f $(work)/*.ts
	cp *.ts tsconfig.json $(work)
	$(tools)/tsc --project $(work)

format: $(work)/node_modules/typescript
	$(tools)/biome check --write $(linted)

.PHONY: check format
.DELETE_ON_ERROR:
