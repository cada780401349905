# Draws performance.svg from the first table of performance.md:  cd docs && gnuplot performance.gp
set terminal svg size 800,440 font "Helvetica,13" background "white"
set output "performance.svg"
set title "Two ranks: the fastest MPI's time divided by corale's"
set key below maxrows 2 Left reverse width -6
set grid ytics
set border 3
set tics nomirror
set xrange [-0.3:7.3]
set logscale y 2
set ytics (1, 1.5, 2, 3, 4)
set yrange [0.8:4]
set xtics ("8 B" 0, "64 B" 1, "512 B" 2, "4 KiB" 3, "32 KiB" 4, "256 KiB" 5, "2 MiB" 6, "16 MiB" 7)
set arrow from graph 0, first 1 to graph 1, first 1 nohead dashtype 2
names = "bcast reduce allreduce gather scatter allgather alltoall reduce_scatter_block"
ratios(name) = sprintf("< grep -m1 '^| %s |' performance.md | grep -o '([0-9.]*)' | tr -d '()'", name)
plot for [name in names] ratios(name) using 0:1 with linespoints linewidth 2 title name noenhanced
