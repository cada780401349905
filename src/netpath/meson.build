netpath_sources = files(
  'comm.c',
  'derived.c',
  'named.c',
  'recipe.c',
  'report.c',
  'serve.c',
)

# Each MPI that was found, by its ABI.
mpis = {}
openmpi = dependency('ompi-c', required: get_option('openmpi'), include_type: 'system')
if openmpi.found()
  mpis += {'openmpi': openmpi}
endif
mpich = dependency('mpich', required: get_option('mpich'), include_type: 'system')
if mpich.found()
  mpis += {'mpich': mpich}
endif

netpaths = {}
foreach abi, mpi : mpis
  netpaths += {abi: static_library('corale-netpath-' + abi, netpath_sources,
    c_args: engine_args,
    dependencies: [engine_deps, mpi.partial_dependency(compile_args: true, includes: true)],
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
  )}
endforeach
