# Tests in which other programs read what perfsift exports; doc/contributing/testing.md describes them.

.PHONY: check-readers check-fleet fleet-deps lint-python

READERS_NEED := $(addprefix $(BUILD)/,perfsift perfsift-record bench/gen-fields bench/gen-sched)

check-readers: $(READERS_NEED) | $(AFTER_DEPS) ## have DuckDB, pyarrow and pprof read exports
	@PATH='$(abspath $(BUILD))/bench':$$PATH tests/run $(BUILD) $(call chosen,tests/readers/test_*.sh)

fleet-deps: | $(filter deps dev-deps,$(MAKECMDGOALS)) ## install Spark, for check-fleet
	@tools/install-deps fleet

check-fleet: $(READERS_NEED) | $(filter fleet-deps,$(MAKECMDGOALS)) ## convert recordings on a Spark cluster on loopback, and query them
	@PATH='$(abspath $(BUILD))/bench':$$PATH tests/run $(BUILD) tests/readers/spark.sh

PYTHON_FILES := $(wildcard tools/*/*.py tests/*/*.py)

# check-fleet checks the job against Spark's own types too.
lint-python: | $(AFTER_DEPS)
	$(call say,PY,flake8) flake8 --max-line-length 110 $(PYTHON_FILES)
	$(call say,PY,mypy) mypy --strict --ignore-missing-imports --cache-dir $(BUILD)/mypy $(PYTHON_FILES)

lint: lint-python
