#!/bin/bash
# What `meson install` leaves, after a move to a directory with a blank in its name. Runs inside tests/hosts/isolate.
# shellcheck source=harness.sh
. "$(dirname "$0")/harness.sh"

root="$TMPDIR/moved here"
meson install -C "$BUILD" --no-rebuild --quiet --destdir "$root" || exit
corale=$(find "$root" -type f -path '*/bin/corale')
libdir=$(dirname "$(find "$root" -name libcorale.so)")
includedir=$(dirname "$(find "$root" -name corale.h)")

exported() {
    nm --dynamic --defined-only --format=just-symbols "$1" | grep -v '^__odr_asan'
}

# exports_only PATTERN LIBRARY...
exports_only() {
    local library
    for library in "${@:2}"; do
        exported "$library" >symbols
        ! grep -Ev "^($1)$" symbols || fail "$library exports the above"
    done
}

test_libraries_are_versioned_and_export_only_their_own_names() {
    local library
    for library in "$libdir"/libcorale.so "$libdir"/libcorale-mpi*.so; do
        exports_only 'corale_.*' "$library"
        exits 0 objdump --private-headers "$library"
        says " $(basename "$library").0"
    done
}

test_the_engine_defines_all_that_its_headers_declare_and_needs_no_mpi() {
    exported "$libdir/libcorale.so" | grep -v ^corale_private_ | sort >defined
    cat "$includedir"/corale{,_lab}.h | sed -n 's/^CORALE_API[^(]*\(corale_[a-z_]*\)(.*/\1/p' | sort | diff - defined
    exits 0 objdump --private-headers "$libdir/libcorale.so"
    omits libmpi
}

test_plug_ins_export_only_what_their_host_calls() {
    exports_only mca_coll_corale_component "$libdir/corale/openmpi/mca_coll_corale.so"
    exports_only 'P?MPIX?_.*|p?mpi_.*' "$libdir"/libcorale-pmpi{,-mpich}.so
}

test_each_header_compiles_alone_as_c_and_as_cxx() {
    local header strict=(-fsyntax-only -Wall -Wextra -Wconversion -pedantic -Werror -I "$includedir")
    read -ra mpi <<<"$(pkg-config --cflags mpich | sed 's/-I/-isystem /g')"
    for header in corale.h corale_lab.h corale_mpi.h; do
        cc -x c -std=c99 "${strict[@]}" "${mpi[@]}" - <<<"#include <$header>"
        c++ -x c++ -std=c++11 "${strict[@]}" "${mpi[@]}" - <<<"#include <$header>"
    done
}

# A sanitized library cannot be loaded by a program that is not.
if [[ $SANITIZED == false ]]; then
    test_programs_build_with_pkg_config() {
        ln -s "$root" root
        export PKG_CONFIG_PATH=$libdir/pkgconfig
        prefix=$PWD/root$(pkg-config --variable=prefix corale)
        read -ra flags <<<"$(pkg-config --define-variable=prefix="$prefix" --cflags --libs corale)"
        c++ -x c++ - "${flags[@]}" <<<'#include <corale.h>
            #include <cstdio>
            int main() { std::puts(corale_version()); }'
        LD_LIBRARY_PATH=$libdir exits 0 ./a.out
        says "$(pkg-config --modversion corale)"
        for package in corale-mpi corale-mpi-mpich; do
            read -ra flags <<<"$(pkg-config --cflags --libs "$package")"
            cc "$SOURCE/examples/nodes.c" -I "$includedir" -L "$libdir" "${flags[@]}"
        done
    }
fi

test_the_installed_command_uses_installed_files_alone() {
    local launcher
    for launcher in mpirun.openmpi mpirun.mpich; do
        exits 0 "$corale" doctor "$launcher"
        says "($libdir/" "corale served 1 of 1"
    done
    exits 0 ldd "$corale"
    omits "$BUILD"
}

test_man_pages_and_completion_are_installed() {
    exits 0 find "$root" -type f
    says man1/corale.1 man3/corale.3 bash-completion/completions/corale
}

run_tests
