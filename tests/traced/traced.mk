# The programs that the Intel PT generator single-steps. Only an x86-64 machine builds them.

TRACED := $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine 2>/dev/null)), \
	$(addprefix $(BUILD)/traced/,work work-O0 work-32 busy sprawl remap jit tsx kernel vmlinux))

%/tests/gen/pt/run.o %/tests/gen/pt/run.ok: LANGUAGE += -DTRACED_FOLDER='"$(abspath $(BUILD))/traced"'
$(BUILD)/tidy/tests/traced/%.ok: LANGUAGE += -ffreestanding -Wno-unknown-attributes

FREESTANDING := -iquote . -O2 -g -ffreestanding -nostdlib -static -no-pie -fno-pie -fno-stack-protector \
	-fcf-protection=none -mgeneral-regs-only -Wl,--build-id=sha1,-z,separate-code,-z,noexecstack
AS_KERNEL    := -fpie -fno-toplevel-reorder -Wl,--defsym,_text=ADDR\(.text\),--defsym,_stext=_text

$(addprefix $(BUILD)/traced/,work work-O0 work-32 busy): tests/traced/work.c
$(addprefix $(BUILD)/traced/,remap jit): tests/traced/changing.c
$(addprefix $(BUILD)/traced/,kernel vmlinux): tests/traced/kernel.c
$(BUILD)/traced/sprawl: tests/traced/sprawl.c
$(BUILD)/traced/tsx: tests/traced/tsx.c

$(BUILD)/traced/work-O0: VARIANT := -O0 -DROUNDS=1
$(BUILD)/traced/work-32: VARIANT := -m32 -DROUNDS=1
$(BUILD)/traced/busy:    VARIANT := -DROUNDS=40
$(BUILD)/traced/jit:     VARIANT := -DJIT
$(BUILD)/traced/kernel:  VARIANT := $(AS_KERNEL)
$(BUILD)/traced/vmlinux: VARIANT := $(AS_KERNEL),-Ttext-segment=0xffffffff80fff000

$(TRACED): tests/traced/traced.h tests/traced/traced.mk | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(call say,CC,$@) $(CC) $(FREESTANDING) $(VARIANT) -o $@ $(filter %.c,$^)
