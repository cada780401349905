isolate = find_program('isolate')
served = find_program('served')
route = find_program('route')

# By MPI ABI: what a test program links, and the property test.
mpi_test_deps = {}
mpi_properties = {}
foreach abi, mpi : mpis
  support = static_library('support-' + abi,
    files('buffer.c', 'folding.c', 'harness.c', 'issue.c', 'layout.c', 'trial.c'),
    dependencies: mpi,
  )
  mpi_test_deps += {abi: declare_dependency(
    link_with: support,
    dependencies: [mpi, dependency('threads')],
    include_directories: '.',
  )}
  mpi_properties += {abi: executable('property-' + abi, 'property.c', dependencies: mpi_test_deps[abi])}
endforeach

mpich_yield = shared_module('yield', 'yield.c')
