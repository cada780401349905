# A plug-in exports only what its host looks for.
private_engine = resident + ['-Wl,--exclude-libs,ALL']

preloads = {}
foreach abi, mpi : mpis
  # The libraries of the MPICH ABI go by several names, so that preload binds to whichever is loaded.
  unlinked = abi == 'mpich'
  preloads += {abi: shared_library(unlinked ? 'corale-pmpi-mpich' : 'corale-pmpi',
    files('pmpi/collectives.c', 'pmpi/comms.c', 'pmpi/host.c', 'pmpi/lifetimes.c', 'pmpi/memory.c'),
    c_args: engine_args,
    dependencies: [engine_dep, unlinked ? mpi.partial_dependency(compile_args: true, includes: true) : mpi],
    link_with: netpaths[abi],
    link_args: private_engine + (unlinked ? ['-Wl,-z,lazy'] : []),
    override_options: unlinked ? ['b_lundef=false'] : [],
    gnu_symbol_visibility: 'hidden',
    install: true,
  )}
endforeach

plugins = []
foreach abi, preload : preloads
  plugins += preload
endforeach

if 'openmpi' in mpis
  openmpi = mpis['openmpi']
  subdir('ompi')
else
  left_out += {'component': left_out['openmpi']}
endif
