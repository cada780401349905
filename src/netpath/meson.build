# What the leaders run. It touches no shared memory, so it runs in a simulator too.
leader_sources = files(
  'leaders/butterfly.c',
  'leaders/circuit.c',
  'leaders/convoy.c',
  'leaders/map.c',
  'leaders/route.c',
  'leaders/trees.c',
  'leaders/wire.c',
)

netpath_sources = leader_sources + files(
  'bridge.c',
  'comm.c',
  'derived.c',
  'flow.c',
  'line.c',
  'named.c',
  'pipeline.c',
  'rebuild.c',
  'recipe.c',
  'registration.c',
  'report.c',
  'serve.c',
)

netpath_api = files('api.c')

# Each by MPI ABI.
netpaths = {}
corale_mpi_libs = {}
corale_mpi_deps = {}
foreach abi, mpi : mpis
  netpath_deps = [engine_deps, mpi.partial_dependency(compile_args: true, includes: true)]
  netpaths += {abi: static_library('corale-netpath-' + abi, netpath_sources,
    c_args: engine_args,
    dependencies: netpath_deps,
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
  )}
  corale_mpi_libs += {abi: shared_library(abi == 'mpich' ? 'corale-mpi-mpich' : 'corale-mpi', netpath_api,
    c_args: engine_args,
    dependencies: [netpath_deps, mpi],
    link_with: [netpaths[abi], libcorale],
    link_args: '-Wl,--exclude-libs,ALL',
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
    version: meson.project_version(),
    install: true,
    install_rpath: '$ORIGIN',
  )}
  corale_mpi_deps += {abi: declare_dependency(link_with: corale_mpi_libs[abi], dependencies: [corale_dep, mpi])}
endforeach
