/* Finding binaries and reading them. The compiler makes each one, and binutils say where its symbols are. */
#include <arpa/inet.h>
#include <lzma.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decode/symbols/resolver.h"
#include "tests/support/named.h"

#define ID "0123456789abcdef0123456789abcdef01234567"
#define ID_PATH "01/23456789abcdef0123456789abcdef01234567"
#define BASE 0x7f0000000000

static const char program[] = "int puts(const char *);\n"
			      "volatile int counter;\n"
			      "static inline __attribute__((always_inline)) void leaf(void) {\n"
			      "  __asm__ volatile(\".hidden mark; mark: nop\");\n"
			      "}\n"
			      "static inline __attribute__((always_inline)) void middle(void) { leaf(); }\n"
			      "static __attribute__((noinline)) void private(void) { counter++; middle(); }\n"
			      "void public(void) { private(); puts(\"\"); counter++; }\n"
			      "void __public_alias(void) __attribute__((alias(\"public\")));\n"
			      "void weak_and_long(void) __attribute__((weak, alias(\"public\")));\n"
			      "void cxx(void) __asm__(\"_ZN2ns3BoxIiE3getEl\");\n"
			      "void cxx(void) { counter = 1; }\n"
			      "void rust(void) __asm__(\"_ZN4core3fmt5write17h0123456789abcdefE\");\n"
			      "void rust(void) { counter = 2; }\n";

/* Makes app.so, and from it app.debug and app.stripped. Its addresses are its offsets, unless @flags say so.
 */
static void build(const char *flags)
{
	write_text("app.c", program);
	shell("gcc -g -O1 -fPIC -shared -nostdlib -Wl,--build-id=0x" ID " %s app.c -o app.so && "
	      "objcopy --only-keep-debug app.so app.debug && strip app.so -o app.stripped",
	      flags);
}

static uint64_t address_of(const char *name)
{
	return strtoull(shell("nm --synthetic app.so | grep ' %s$'", name), NULL, 16);
}

/* Samples each of the @names, which end with NULL, in app.so as mapped from /opt/app.so. @id may be NULL. */
static void record(const char *id, const char *const *names)
{
	uint64_t code = address_of("public") & ~UINT64_C(0xfff);
	struct writer *w = clock_scene(NULL);

	if (id)
		list_build_id(w, "/opt/app.so", id);
	write_mmap2(w, AT(1, 0, 101), &(struct mapping){ BASE + code, 0x1000, code, "/opt/app.so" });
	for (; *names; names++)
		sample_at(w, 2, 101, BASE + address_of(*names));
	writer_close(w);
}

#define RECORD(id, ...) record(id, (const char *[]){ __VA_ARGS__, NULL })

/* Runs @setup with an empty root/, and then requires the local symbol to be found. */
static void assert_found(const char *setup, const char *options)
{
	test_case("%s", setup);
	shell("rm -rf root && mkdir -p root/opt && %s", setup);
	assert_text(script_column("sym", options), "public private");
}

TEST(symbols_aliases_stubs_and_mangled_names)
{
	build("");
	RECORD(ID, "public", "private", "puts@plt", "_ZN2ns3BoxIiE3getEl",
	       "_ZN4core3fmt5write17h0123456789abcdefE");
	assert_text(script_column("sym", "--symbol-path app.so"),
	            "public private puts@plt ns::Box<int>::get(long) core::fmt::write");
	assert_contains(script_column("sym", "--symbol-path app.so --no-demangle"), "_ZN2ns3BoxIiE3getEl");
	assert_text(script_warning("--symbol-path app.so"), "");
	script_short_of_memory("--symbol-path app.stripped --symbol-path app.debug");
}

TEST(every_place_where_symbols_may_be)
{
	build("");
	RECORD(ID, "public", "private");
	assert_found("cp app.so root/opt", "--symfs root");
	assert_found("mkdir root/opt/deep && cp app.so root/opt/deep/renamed && ln -s .. root/opt/loop",
	             "--symbol-path root");
	assert_found("true", "--symbol-path app.debug");
	assert_found("install -D app.debug root/usr/lib/debug/.build-id/" ID_PATH ".debug", "--symfs root");
	assert_found("install -D app.so root/.debug/.build-id/" ID_PATH "/elf", "--symfs root");
	assert_found("objcopy --add-gnu-debuglink=app.debug app.stripped root/opt/app.so && "
	             "install -D app.debug root/opt/.debug/app.debug",
	             "--symfs root");
	RECORD(NULL, "public", "private");
	assert_found("cp app.so root/opt", "--symbol-path root");
	assert_text(script_warning("--symbol-path root"), "");
}

TEST(minidebuginfo_adds_to_the_dynamic_symbols)
{
	static uint8_t packed[1 << 16];
	struct contents mini;
	size_t len = 0;

	build("");
	RECORD(ID, "public", "private");
	shell("objcopy -S --keep-symbol=private app.debug mini");
	mini = read_file("mini");
	assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, (uint8_t *)mini.at, mini.len,
	                                         packed, &len, sizeof packed),
	                 LZMA_OK);
	write_file("mini.xz", packed, len);
	assert_found("objcopy --add-section .gnu_debugdata=mini.xz app.stripped root/opt/app.so",
	             "--symfs root");
	script_short_of_memory("--symfs root");
}

TEST(an_unusable_binary_costs_only_its_symbols)
{
	static const char *const cases[][3] = {
		{ "true", "null null", "/opt/app.so (100.0%, not found)" },
		{ "mkfifo root/opt/app.so", "null null", "not found" },
		{ "ln -s /dev/zero root/opt/app.so", "null null", "not found" },
		{ "cp app.c root/opt/app.so", "null null", "not found" },
		{ "head -c 5000 app.so >root/opt/app.so", "null null", "/opt/app.so (100.0%" },
		{ "cp app.stripped root/opt/app.so", "public null", "/opt/app.so (50.0%, stripped)" },
		{ "gcc -O1 -fPIC -shared -nostdlib -Wl,--build-id app.c -o root/opt/app.so", "null null",
		  "another build" },
	};

	build("");
	RECORD(ID, "public", "private");
	for (size_t i = 0; i < COUNT(cases); i++) {
		test_case("%s", cases[i][0]);
		shell("rm -rf root && mkdir -p root/opt && %s", cases[i][0]);
		assert_text(script_column("sym", "--symfs root --symbol-path root"), cases[i][1]);
		assert_contains(script_warning("--symfs root"), cases[i][2]);
	}
}

TEST(a_damaged_binary_does_no_harm)
{
	struct contents file;

	build("-Wl,-z,noseparate-code");
	RECORD(NULL, "mark", "puts@plt");
	file = read_file("app.so");
	for (size_t at = 0; at < file.len; at += 7) {
		if (!file.at[at] && !file.at[at - !!at])
			continue;
		test_case("byte %zu", at);
		file.at[at] ^= (char)0xff;
		write_file("app.so", file.at, file.len);
		file.at[at] ^= (char)0xff;
		sift_ok("script -F ip,sym,srcline --symbol-path app.so");
	}
}

TEST(dwarf_that_cannot_be_had_is_named)
{
	const char *command = "script -F ip,srcline --symbol-path app.so";

	build("-gsplit-dwarf -gz");
	RECORD(ID, "mark");
	assert_text(sift("%s", command).err, "");
	script_short_of_memory("--symbol-path app.so");
	/* The file is of another build. */
	shell("gcc -g -gsplit-dwarf -Dleaf=changed -c app.c -o other.o && mv other.dwo app*.dwo");
	assert_contains(sift("%s", command).err, "inlined frames need its .dwo or .dwp files");

	build("-gz");
	shell("printf x | dd of=app.so conv=notrunc bs=1 "
	      "seek=$((0x$(objdump -h app.so | awk '/debug_info/ { print $6 }')))");
	assert_contains(sift("%s", command).err, "its DWARF cannot be read");
}

TEST(inlined_calls_have_their_own_lines)
{
	static const char *const builds[][2] = {
		{ "-gdwarf-4", "true" },
		{ "-gdwarf-5 -gz", "true" },
		{ "-gsplit-dwarf", "true" },
		{ "", "objcopy --compress-debug-sections=zlib-gnu app.so" },
		/* binutils can do this from 2.40 on. */
		{ "", "objcopy --compress-debug-sections=zstd app.so || true" },
	};

	for (size_t i = 0; i < COUNT(builds); i++) {
		struct sift_symbol_options options = { .paths = (const char *[]){ "app.so" },
			                               .path_count = 1 };
		struct sift_event event = { .frame = { .type = SIFT_RECORD_MMAP, .misc = SIFT_MISC_USER } };
		struct sift_header header = { 0 };
		struct sift_tasks tasks = { 0 };
		struct sift_error err;
		struct sift_resolver *resolver;
		const struct sift_location *location;
		struct sift_location transient;
		const char *calls = "";

		test_case("%s; %s", builds[i][0], builds[i][1]);
		build(builds[i][0]);
		shell("%s", builds[i][1]);
		resolver = sift_resolver_create(&header, &options, &err);
		event.mmap =
			(struct sift_mmap){ 101, 101, BASE, 1 << 20, .path = sift_text_of("/opt/app.so") };
		assert_int_equal(sift_resolver_feed(resolver, &tasks, &event, &err), 0);
		location = sift_resolver_locate(resolver, sift_tasks_find(&tasks, 101), false,
		                                BASE + address_of("mark"), 0);
		for (const struct sift_source *at = sift_resolver_source(resolver, location); at;
		     at = at->caller)
			calls = text_of("%s%s%s:%u ", calls, at->symbol->name, strrchr(at->path, '/'),
			                at->line);
		assert_text(calls, "leaf/app.c:4 middle/app.c:6 private/app.c:7 ");
		assert_number(sift_resolver_elf(resolver, location).address, address_of("mark"), "address");
		assert_memory_equal(sift_resolver_code(resolver, location).at,
		                    read_file("app.so").at + location->offset, 4);
		assert_ptr_equal(sift_resolver_step(resolver, sift_resolver_step(resolver, location, -3), 3),
		                 location);
		assert_ptr_equal(sift_resolver_locate_transient(resolver, sift_tasks_find(&tasks, 101), false,
		                                                BASE + address_of("mark"), 0, &transient),
		                 &transient);
		assert_ptr_equal(transient.symbol, location->symbol);
		assert_ptr_equal(sift_resolver_source(resolver, &transient),
		                 sift_resolver_source(resolver, location));
		sift_resolver_free(resolver);
		sift_tasks_free(&tasks);
	}
}

TEST(vmlinux_is_moved_to_where_the_kernel_was)
{
	const uint64_t start = KERNEL_START + 0x5000000;
	struct writer *w;

	build("-Wl,-Ttext=0x800000,--defsym=_text=0x800000");
	for (int foreign = 0; foreign < 2; foreign++) {
		w = clock_scene(NULL);
		list_build_id(w, "[kernel.kallsyms]", foreign ? "99" : ID);
		map_kernel(w, start, start);
		sample_at(w, 1, 101, start + address_of("public") - address_of("_text"));
		writer_close(w);
		assert_text(script_column("sym", "--vmlinux app.so"), foreign ? "null" : "public");
		assert_text(script_column("sym", "--symbol-path ."), foreign ? "null" : "public");
		if (!foreign)
			assert_contains(sift_ok("script -F ip,srcline -k app.so").out, "app.c:8");
	}
	assert_contains(script_warning("--vmlinux app.so"), "another build");
}

TEST(a_module_is_named_by_its_compressed_file_and_has_source_lines)
{
	static const char *const packers[] = { "zstd -q app.so -o app.ko.zst", "gzip <app.so >app.ko.gz" };

	write_text("app.c", program);
	for (size_t i = 0; i < COUNT(packers); i++) {
		const char *module = strstr(packers[i], "app.ko");
		const char *options = text_of("--symbol-path %s", module);
		struct writer *w = clock_scene(NULL);

		shell("gcc -g %s -O1 -c app.c -o app.so && %s", i ? "-gz" : "", packers[i]);
		map_at(w, 0, 0, 0xffffffffc0000000, 0x1000, i ? "[app]" : "/lib/modules/app.ko.xz");
		sample_at(w, 1, 101, 0xffffffffc0000000 + address_of("public"));
		sample_at(w, 2, 101, 0xffffffffc0000000 + address_of("private"));
		writer_close(w);
		assert_text(script_column("sym", options), "public private");
		assert_contains(sift_ok("script -F ip,srcline %s", options).out, "app.c:8\n");
		assert_contains(sift_ok("script -F ip,srcline %s", options).out, "app.c:7\n");
	}
}

/* A debuginfod server that has app.debug and nothing else. */
static _Noreturn void serve(int listener, struct contents file)
{
	alarm(60);
	for (;;) {
		FILE *client = fdopen(accept(listener, NULL, NULL), "r");
		bool wanted = false;
		char line[1024];

		if (!client)
			_exit(1);
		while (fgets(line, sizeof line, client) && line[0] != '\r')
			wanted |= !!strstr(line, "/buildid/" ID "/debuginfo");
		dprintf(fileno(client), "HTTP/1.0 %s\r\nContent-Length: %zu\r\n\r\n",
		        wanted ? "200 OK" : "404 No", wanted ? file.len : 0);
		if (wanted && write(fileno(client), file.at, file.len) < 0)
			_exit(1);
		fclose(client);
	}
}

TEST(debuginfod_is_asked_only_if_it_is_named)
{
	struct sockaddr_in address = { .sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	int listener = socket(AF_INET, SOCK_STREAM, 0);
	socklen_t size = sizeof address;
	const char *names;
	pid_t server;

	build("");
	RECORD(ID, "public", "private");
	require(!bind(listener, (struct sockaddr *)&address, size) && !listen(listener, 4) &&
	                !getsockname(listener, (struct sockaddr *)&address, &size),
	        "cannot listen on loopback");
	server = fork();
	require(server >= 0, "cannot fork");
	if (!server)
		serve(listener, read_file("app.debug"));
	close(listener);
	assert_text(script_column("sym", ""), "null null");
	setenv("DEBUGINFOD_URLS", text_of("http://127.0.0.1:%u", ntohs(address.sin_port)), true);
	setenv("DEBUGINFOD_CACHE_PATH", "cache", true);
	setenv("no_proxy", "127.0.0.1", true);
	names = script_column("sym", "");
	unsetenv("DEBUGINFOD_URLS");
	kill(server, SIGKILL);
	waitpid(server, NULL, 0);
	assert_text(names, "public private");
}
