# The leaders' own source, on SimGrid's MPI. A simulated host must block where a real one polls.
simgrid = dependency('simgrid', required: false)
if not simgrid.found() or get_option('b_sanitize') != 'none' # the sanitizers cannot follow SimGrid's stacks
  subdir_done()
endif

smpi = declare_dependency(
  dependencies: simgrid,
  compile_args: ['-isystem', simgrid.get_variable('includedir') / 'smpi', '-DPMPI_Testsome=PMPI_Waitsome'],
)
simulated_leader = static_library('simulated-leader', leader_sources, 'leader.c', dependencies: [engine_dep, smpi])

simulations = {}
foreach name : ['exact', 'timed']
  simulations += {name: shared_module(name, name + '.c',
    name_prefix: '',
    link_with: simulated_leader,
    dependencies: [engine_dep, smpi],
  )}
endforeach

test('every leader pattern is exact on simulated hosts, with no message buffered', find_program('run'),
  args: ['14', 'exact', '--cfg=smpi/send-is-detached-thresh:0'],
  env: {'BUILD': meson.project_build_root()},
  depends: simulations['exact'],
  suite: 'netpath',
  timeout: 300,
)
