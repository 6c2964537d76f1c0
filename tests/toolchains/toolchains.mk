# Tests that build and record real programs; doc/contributing/testing.md describes them.

.PHONY: check-toolchains

check-toolchains: $(BUILD)/perfsift $(BUILD)/perfsift-record | $(AFTER_DEPS) ## test names and stacks with real compilers, linkers and runtimes
	@tests/run $(BUILD) $(call chosen,tests/toolchains/test_*.sh)
