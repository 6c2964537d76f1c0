# The tests again, in builds that look for races and count lines; doc/contributing/testing.md describes them.

.PHONY: check-threads coverage

# gcc warns of a fence that it cannot follow, but that one is shared with the kernel and no thread.
check-threads: ## run the tests of threads under ThreadSanitizer
	+@TSAN_OPTIONS=exitcode=99:halt_on_error=1 $(MAKE) check ONLY=threads BUILD=$(BUILD)/threads \
		SANITIZE='-O1 -g -fsanitize=thread -Wno-tsan -Wno-unknown-warning-option'

COVERAGE := $(BUILD)/coverage

# Some tests leave a program no room to save its counts, of which it must not complain.
coverage: ## run the tests, and fail if they reach less than 90% of the lines
	@[ ! -d $(COVERAGE) ] || find $(COVERAGE) -name '*.gcda' -delete
	+@GCOV_ERROR_FILE=/dev/null $(MAKE) check BUILD=$(COVERAGE) SANITIZE='-O0 --coverage -fprofile-update=prefer-atomic'
	@tests/count-lines $(COVERAGE) $(LAYERS)
