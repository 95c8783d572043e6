# The first Python for which all the tests' libraries have wheels. Elsewhere pip would compile them.
HAS_WHEELS := import platform, sys; intel_mac = (sys.platform, platform.machine()) == ("darwin", "x86_64"); \
	sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13 if intel_mac else 14))
FOUND = $(shell for python in python3 python python3.14 python3.13 python3.12 python3.11; do \
	$$python -c '$(HAS_WHEELS)' > /dev/null 2>&1 && echo $$python && break; done)
PYTHON ?= $(or $(FOUND),$(error found no Python from 3.11 to 3.14 (3.13 on an Intel Mac); \
	name one with PYTHON=, or see docs/install.md, which needs none))
NEWEST_PYTHON ?= python3.14
export DENO_NO_UPDATE_CHECK := 1
SCRIPTS := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
BIN := .venv/$(SCRIPTS)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
DETECT := .venv-detect/$(SCRIPTS)/python
FUSELAB_DATA ?= ../shared/data
CPP := $(wildcard native/*.cpp native/*.h)
ALL_CORES := --numprocesses auto --dist worksteal
APPS ?= linux windows
MSRS ?= $(FUSELAB_DATA)/msrs

.PHONY: demo native wheels app test check lint docs detector-study
.PHONY: test-sanitized test-windows test-arm test-lowest test-newest test-napari test-app

demo: .venv/demo.stamp native
	$(BIN)/fuselab demo --output demo --overwrite

test: lint docs native .venv/browser.stamp
	$(BIN)/pytest $(ALL_CORES)

check: lint native
	$(BIN)/pytest $(ALL_CORES) -m 'not slow'

lint: .venv/dev.stamp .venv/tidy.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/deno lint
	$(BIN)/deno fmt --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache --no-logo
	$(BIN)/clang-format --dry-run --Werror $(CPP)

# It takes over a minute, so it runs only when the C++ has changed.
.venv/tidy.stamp: $(CPP) native/.clang-tidy .venv/dev.stamp
	$(BIN)/clang-tidy --quiet $(filter %.cpp,$(CPP)) -- -std=c++20 -DVARIANT=baseline -DSTAMP='""'
	touch $@

# The compiled kernels, beside the source that the editable installs use.
native: .venv/native.stamp

.venv/native.stamp: $(CPP) native/build.py src/fuselab/_version.py constraints.txt | .venv/pyvenv.cfg
	$(BIN)/python -m pip install --quiet --constraint constraints.txt ziglang
	$(BIN)/python native/build.py
	touch $@

wheels: .venv/dev.stamp
	$(BIN)/hatchling build --target sdist
	for system in linux-x86_64 linux-arm64 darwin-x86_64 darwin-arm64 win32-x86_64; do \
		FUSELAB_TARGET=$$system $(BIN)/hatchling build --target wheel || exit; done

# Folders that need no Python, in build/app. It needs Linux, micromamba and uv.
app: .venv/dev.stamp
	$(BIN)/python app/build.py $(APPS)

test-app: app
	$(BIN)/pytest tests/systems/built_app.py -k '$(subst $() , or ,$(strip $(APPS)))'

test-windows: .venv/dev.stamp
	rm -rf build/wheel-windows
	FUSELAB_TARGET=win32-x86_64 $(BIN)/hatchling build --target wheel --directory build/wheel-windows
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/systems/wine.sh build/wheel-windows/*.whl $(TESTS)

test-arm: .venv/dev.stamp
	rm -rf build/wheel-arm
	FUSELAB_TARGET=linux-arm64 $(BIN)/hatchling build --target wheel --directory build/wheel-arm
	tests/systems/arm.sh build/wheel-arm/*.whl $(or $(TESTS),tests/native)

# The kernels' tests under the address and undefined-behaviour sanitizers. It needs GCC, on Linux.
test-sanitized: .venv/dev.stamp
	$(BIN)/python native/build.py --sanitized --into build/sanitized
	FUSELAB_LIBRARY=$(CURDIR)/build/sanitized/libfuselab.so.0 ASAN_OPTIONS=detect_leaks=0 \
		LD_PRELOAD="$$(g++ -print-file-name=libasan.so) $$(g++ -print-file-name=libstdc++.so)" \
		$(BIN)/pytest --capture=sys tests/native

docs: .venv/dev.stamp
	$(BIN)/python docs/make_reference.py
	$(BIN)/zensical build --clean --strict

# The tests again, with each dependency at the lower bound that pyproject.toml states.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	sed -n '/python_version >=/d; s/\[distributed]//; s/>=/==/gp' pyproject.toml | grep -oE '[a-z0-9-]+==[0-9.]+' \
		> .venv-lowest/bounds.txt
	.venv-lowest/$(SCRIPTS)/pip install --quiet --constraint .venv-lowest/bounds.txt --editable '.[dev]'
	.venv-lowest/$(SCRIPTS)/pytest $(ALL_CORES)

# What a new user gets: the newest Python and libraries, with nothing pinned.
test-newest:
	$(NEWEST_PYTHON) -m venv --clear .venv-newest
	.venv-newest/$(SCRIPTS)/python -m pip install --quiet uv
	.venv-newest/$(SCRIPTS)/uv pip install --quiet --python .venv-newest \
		--editable '.[cluster,demo,microscopy,raw,test,video,view]'
	.venv-newest/$(SCRIPTS)/pytest $(ALL_CORES) tests/io tests/cli tests/jobs tests/retouch \
		tests/thermal tests/stack/test_brackets.py tests/viewer/test_exports.py

# The plugin, in a real napari. It needs Xvfb, and the system libraries that Qt and OpenGL use.
test-napari: .venv-napari/stamp
	xvfb-run --auto-servernum --server-args='-screen 0 1600x1000x24' \
		.venv-napari/bin/pytest --noconftest tests/napari/test_*.py

# Its own environment, because Qt is large and nothing else needs it.
.venv-napari/stamp: pyproject.toml constraints.txt constraints-napari.txt
	$(PYTHON) -m venv .venv-napari
	.venv-napari/bin/pip install --quiet --constraint constraints.txt \
		--constraint constraints-napari.txt --editable '.[napari]' pytest-qt
	touch $@

detector-study: build/networks.stamp
	$(DETECT) benchmarks/detector_study.py "$(MSRS)" build/detector-study \
		--fused net-tbc=build/networks/net-tbc $(OPTIONS)

build/networks.stamp: examples/train_with_tbc_loss.py src/fuselab/losses.py | .venv-detect/stamp
	$(DETECT) $< "$(MSRS)" build/networks --overwrite
	touch $@

# Its own environment, because torchvision decides which torch it needs.
.venv-detect/stamp: pyproject.toml constraints-detect.txt
	$(PYTHON) -m venv .venv-detect
	$(DETECT) -m pip install --quiet --constraint constraints-detect.txt --editable '.[detect]'
	touch $@

# If there is no browser and none can be fetched, the tests that need one say so and are skipped.
.venv/browser.stamp: .venv/dev.stamp
	command -v "$$CHROMIUM" || command -v chromium || command -v google-chrome \
		|| $(BIN)/playwright install chromium > .venv/browser.log 2>&1 || true
	touch $@

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# One stamp for each extra, so that the demo does not wait for PyTorch.
.venv/%.stamp: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) '.[$*]'
	touch $@
