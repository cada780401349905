examples = {}
foreach name : ['bf16_allreduce', 'embed']
  examples += {name: executable(name, name + '.c', dependencies: corale_dep)}
endforeach

foreach abi, mpi : mpis
  examples += {'solver-' + abi: executable('solver-' + abi, 'solver.c', dependencies: [mpi, cc.find_library('m')])}
  examples += {'nodes-' + abi: executable('nodes-' + abi, 'nodes.c', dependencies: corale_mpi_deps[abi])}
endforeach

if 'openmpi' in mpis
  alias_target('demo', corale_command, examples['solver-openmpi'], plugins)
endif
