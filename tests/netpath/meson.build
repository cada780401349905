cluster = find_program('cluster')

across = {}
linked = {}
foreach abi, mpi : mpis
  across += {abi: executable('across-' + abi, 'across.c', dependencies: mpi_test_deps[abi])}
  linked += {abi: executable('linked-' + abi, 'linked.c', dependencies: [mpi_test_deps[abi], corale_mpi_deps[abi]])}
endforeach

subdir('simulation')
