# libperfsift; doc/library.md describes it.

SONAME  := libperfsift.so.0
LIBRARY := libperfsift.so.$(VERSION)

LIBRARY_SOURCES := $(filter reader/% decode/% export/lib/%,$(SOURCES)) 
# The linker drops what the exported functions do not reach, and the libraries that only the program needs.
AS_LIBRARY := -shared -Wl,-soname,$(SONAME),--version-script,export/lib/perfsift.map,--gc-sections,--as-needed
LIBRARY_LIBS = $(filter-out -lncursesw,$(LDLIBS))

all: $(BUILD)/$(LIBRARY)

$(BUILD)/$(LIBRARY): $(call objects,obj,$(LIBRARY_SOURCES)) export/lib/perfsift.map
	+$(call say,LINK,$@) $(CC) $(WARNINGS) $(CFLAGS) $(LTO) $(AS_LIBRARY) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS)

$(SAN)/$(LIBRARY): $(call objects,san,$(LIBRARY_SOURCES)) export/lib/perfsift.map
	$(call say,LINK,$@) $(CC) $(SANITIZE) $(AS_LIBRARY) $(LDFLAGS) -o $@ $(filter %.o,$^) $(LIBRARY_LIBS)

$(BUILD)/tidy/export/lib/example.ok: LANGUAGE += -I export/lib
