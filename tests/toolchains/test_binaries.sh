#!/usr/bin/env bash
# Names, lines and stacks of the programs that C, C++, Rust and Go toolchains build.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

needs() {
	local program
	for program; do
		command -v "$program" >/dev/null || skip "there is no $program"
	done
	needs_event cpu-clock:u
}

record() {
	expect 0 perfsift record -q -e cpu-clock:u -F 999 --call-graph dwarf "$@"
}

# Writes each sample's stack to `folded`, outermost first. A flame graph would leave out an inlined leaf.
fold_stacks() {
	expect 0 perfsift script -F ip,sym "$@"
	sed -E 's/^\s*[0-9a-f]+ //; s/ \(inlined\)$//' out |
		awk -v RS= -F '\n' '{ for (i = NF; i; i--) printf ";%s", $i; print "" }' >folded
}

# Only `often` is called in the loop, and it is neither first nor last in any order.
test_plt_stubs_of_each_linker() {
	local linker
	needs mold ld.lld ld.gold
	echo 'int first(int x) { return x; } int often(int x) { return x + 1; } int tail(int x) { return x; }' >lib.c
	cat >app.c <<-'END'
		int first(int), often(int), tail(int);
		int main(void) { int s = first(0); while (s < 40000000) s = often(s); return !tail(s); }
	END
	gcc -O2 -shared -fPIC lib.c -o lib.so
	gcc -O2 -c app.c
	for linker in bfd gold lld lld,-z,retpolineplt mold; do
		[[ $linker != *retpoline* || $(uname -m) == x86_64 ]] || continue
		gcc -fuse-ld="${linker%%,*}" -Wl,-s"${linker#"${linker%%,*}"}" app.o ./lib.so -o app
		record ./app
		same "$linker $(samples 'map(.sym // empty | select(endswith("@plt"))) | group_by(.) | max_by(length)[0]')" \
			"$linker often@plt"
	done
}

# The names of a build without inlining are the right ones.
test_inlined_functions_keep_their_scopes_and_parameters() {
	local name
	needs g++
	cat >app.cc <<-'END'
		#define SPIN(op) for (long i = 0; i < 20000000; i++) sink = sink op i
		volatile long sink;
		namespace {
		struct Parse {
			INLINE void operator()(const Parse &, unsigned long) { SPIN(+); }
			INLINE void operator()(char *) const { SPIN(-); }
		};
		struct Print { INLINE void operator()(char *) const { SPIN(^); } };
		}
		int main(int, char **argv) {
			Parse()(Parse(), 1); Parse()(*argv); Print()(*argv);
			[]() INLINE { SPIN(|); }();
			[]() INLINE { SPIN(&); }();
		}
	END
	g++ -w -O0 -DINLINE= app.cc -o plain
	g++ -w -O2 -g '-DINLINE=__attribute__((always_inline))' app.cc -o app
	record ./app
	expect 0 perfsift script -F ip,sym
	nm -C plain | cut -d' ' -f3- | grep '^(anonymous' >names
	same "$(wc -l <names)" 3
	while read -r name; do
		grep -qF " $name (inlined)" out || fail "no $name in $(sort -u out)"
	done <names
	fold_stacks
	holds folded ';main;main::\{lambda@12:[0-9]+\}::operator\(\)' ';main;main::\{lambda@13:[0-9]+\}::operator\(\)'
}

write_inlining_program() {
	cat >app.c <<-'END'
		volatile long sink;
		static inline __attribute__((always_inline)) void inner(void) { while (sink < 30000000) sink++; }
		__attribute__((noinline)) void outer(void) { inner(); sink++; }
	END
	echo 'void outer(void); int main(void) { outer(); return 0; }' >main.c
}

has_inlined_frame() {
	fold_stacks "$@"
	holds folded ';main;outer;inner$'
}

test_packages_of_split_dwarf() {
	local build
	needs clang dwp llvm-dwp
	write_inlining_program
	for build in 'dwp gcc -gdwarf-4' 'llvm-dwp clang -gdwarf-4' 'llvm-dwp clang -gdwarf-5'; do
		${build#* } -O2 -gsplit-dwarf -c main.c app.c
		gcc main.o app.o -o app
		${build%% *} -e app -o app.dwp
		rm ./*.dwo
		record --archive ./app
		rm app app.dwp
		has_inlined_frame
	done
}

test_split_dwarf_within_object_files() {
	needs clang
	write_inlining_program
	clang -O2 -g -gsplit-dwarf=single -c main.c app.c
	gcc main.o app.o -o app
	record ./app
	has_inlined_frame
}

test_split_dwarf_of_a_build_that_names_no_folder() {
	needs gcc
	mkdir -p build/bin
	(cd build && write_inlining_program && gcc -O2 -g -gsplit-dwarf -fdebug-prefix-map="$PWD"=. main.c app.c -o bin/app)
	record build/bin/app
	has_inlined_frame
	expect 0 perfsift archive -o packed.tar
	find build -name '*.dwo' -delete
	expect 0 perfsift flamegraph
	holds err 'inlined frames need its .dwo or .dwp files'
	has_inlined_frame --symbol-path packed.tar
}

test_a_long_cxx_name() {
	needs g++
	{
		printf 'struct SomeLongTagName%d;' {1..200}
		echo 'volatile long sink; template <class...> void spin() { while (sink < 30000000) sink++; }'
		echo "int main() { spin<$(printf 'SomeLongTagName%d, ' {1..200})int>(); }"
	} >app.cc
	g++ -w app.cc -o app
	record ./app
	expect 0 perfsift script -F ip,sym
	grep -qF " void spin<$(printf 'SomeLongTagName%d, ' {1..200})int>()" out || fail "$(head -c 300 out)"
}

test_rust_names_beyond_ascii() {
	needs rustc
	cat >app.rs <<-'END'
		trait Größe { fn 回る(&self); }
		impl Größe for [u8; 1] {
			fn 回る(&self) { let mut i = 0u32; while i < 30000000 { i += 1; } }
		}
		fn main() { [0u8].回る(); }
	END
	rustc app.rs
	record ./app
	expect 0 perfsift flamegraph
	holds out ';app::main;<\[u8. 1\] as app::Größe>::回る '
}

write_go_program() {
	cat >app.go <<-'END'
		package main

		var sink = 1

		func mix(i int) { sink = sink*31 + 1000003/(i|1) }

		//go:noinline
		func spin() {
			for i := 0; i < 40000000; i++ {
				mix(i)
			}
		}

		//go:noinline
		func middle() { spin(); sink++ }
		func main()   { middle() }
	END
}

test_a_stripped_go_program() {
	local mode
	needs go
	write_go_program
	for mode in -ldflags=-w\ -s -ldflags=-w -ldflags=-linkmode=external\ -s -ldflags=; do
		GOCACHE=$PWD/cache GOPROXY=off go build "$mode" -o app app.go
		record ./app
		fold_stacks
		holds folded '^;runtime.goexit[.abi0]*;runtime.main;main.main;main.middle;main.spin;main.mix$'
		expect 0 perfsift report --no-children -s srcline --format json
		same "$mode $(jq -rs '.[0].srcline' out)" "$mode app.go:5"
	done
}

run_tests
