# shellcheck shell=sh disable=SC2154
# Debian's builds of real programs. For each NAME, prepare_NAME RANKS writes its input and a file `command-line` into the
# current folder, and answer_NAME filters its output down to the numbers that must not change.
scalapack=/usr/lib/$(uname -m)-linux-gnu/scalapack/openmpi-tests
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1

prepare_petsc() {
    # shellcheck disable=SC2046
    [ -e ex2 ] || mpicc.openmpi -O2 /usr/share/petsc/*/share/petsc/examples/src/ksp/ksp/tutorials/ex2.c -o ex2 \
        $(pkg-config --cflags --libs petsc)
    echo ./ex2 -m 100 -n 100 -ksp_rtol 1e-12 -ksp_gmres_restart 20 -pc_type none -ksp_gmres_modifiedgramschmidt >command-line
}
answer_petsc() {
    awk '/^Norm of error/ { printf "error %.3g after %d iterations\n", $4, $6 }'
}

prepare_lammps() {
    cp /usr/share/lammps/examples/rigid/in.rigid /usr/share/lammps/examples/rigid/data.rigid .
    echo lmp -in in.rigid -log none >command-line
}
answer_lammps() {
    awk '$1 == 10000 && NF == 6 { printf "temperature %.6g, energy %.6g at step %d\n", $2, $5, $1 }'
}

prepare_espresso() {
    cat >silicon.in <<END
&control
  pseudo_dir = '/usr/share/espresso/pseudo', outdir = '.', disk_io = 'none'
/
&system
  ibrav = 2, celldm(1) = 10.2, nat = 2, ntyp = 1, ecutwfc = 30
/
&electrons
  conv_thr = 1e-10
/
ATOMIC_SPECIES
Si 28.086 Si.pz-vbc.UPF
ATOMIC_POSITIONS alat
Si 0 0 0
Si 0.25 0.25 0.25
K_POINTS automatic
6 6 6 1 1 1
END
    echo pw.x -nk 1 -in silicon.in >command-line
}
answer_espresso() {
    awk '/^! *total energy/ { printf "total energy %.7f Ry\n", $5 }'
}

# The stock input has grids of four processes; two ranks get 1 x 2 and 2 x 1.
prepare_xdlu() {
    awk -v ranks="$1" 'ranks < 4 && /values of P/ { $0 = "1 2 1 2" } ranks < 4 && /values of Q/ { $0 = "1 1 2 1" } 1' \
        "$scalapack/LU.dat" >LU.dat
    echo "$scalapack/xdlu" >command-line
}
answer_xdlu() {
    awk '/tests completed and passed/ { passed = $1 } /tests completed and failed/ { print passed, "passed,", $1, "failed" }'
}

prepare_xdsep() {
    cp "$scalapack/SEP.dat" .
    echo "$scalapack/xdsep" >command-line
}
# Its matrices are random, and now and then one misses the threshold, on the host alone too.
answer_xdsep() {
    answer_xdlu | awk '{ print $1 + $3, "tests,", ($3 <= 2 ? "at most 2" : $3), "over the threshold" }'
}

# It appends its results to a file.
prepare_hpcc() {
    awk -v ranks="$1" '$2 == "Ps" { $1 = ranks / 2 } $2 == "Ns" { $1 = 1500 } 1' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    echo hpcc >command-line
}
answer_hpcc() {
    grep -E '^(Success|MPIRandomAccess_Errors|PTRANS_residual)=' hpccoutf.txt | paste -sd ' '
    rm hpccoutf.txt
}

prepare_mpi4py() {
    echo /usr/bin/python3 "$outside/power_method.py" >command-line
}
answer_mpi4py() {
    grep '^eigenvalue'
}

# enter NAME RANKS
enter() {
    mkdir -p "$CACHE/$1"
    cd "$CACHE/$1" || exit
    rm -f hpccoutf.txt
    "prepare_$1" "$2"
}
