engine_deps = [
  dependency('hwloc', version: '>= 2.1', include_type: 'system'),
  dependency('numa', include_type: 'system'),
  dependency('liburcu', include_type: 'system').partial_dependency(compile_args: true, includes: true), # its lists
  dependency('threads'),
]

# Calls within a library are direct, also to the functions that it exports.
engine_args = ['-fno-semantic-interposition']
# gcc would clear and copy structs with string instructions, which are slow to start, and take the far ends of a
# function as long as corale_run for cold code.
engine_args += cc.get_supported_arguments(
  '-mmemset-strategy=libcall:-1:noalign',
  '-mmemcpy-strategy=libcall:-1:noalign',
  '--param=hot-bb-frequency-fraction=1000000',
)

engine_sources = files(
  'shmem/arena.c',
  'shmem/buffers.c',
  'shmem/cgroups.c',
  'shmem/copy.c',
  'shmem/error.c',
  'shmem/offer.c',
  'shmem/peers.c',
  'shmem/placement.c',
  'shmem/pool.c',
  'shmem/process.c',
  'shmem/segment.c',
  'shmem/wait.c',
  'core/algorithms/alone.c',
  'core/algorithms/announce.c',
  'core/algorithms/bcast.c',
  'core/algorithms/block_tree.c',
  'core/algorithms/bundle.c',
  'core/algorithms/butterfly.c',
  'core/algorithms/collect.c',
  'core/algorithms/columns.c',
  'core/algorithms/deal.c',
  'core/algorithms/doubling.c',
  'core/algorithms/flat.c',
  'core/algorithms/grid.c',
  'core/algorithms/lineup.c',
  'core/algorithms/reduce_tree.c',
  'core/algorithms/relay.c',
  'core/algorithms/ripple.c',
  'core/algorithms/scatter.c',
  'core/algorithms/slices.c',
  'core/algorithms/spread.c',
  'core/algorithms/trays.c',
  'core/api_blocking.c',
  'core/api_requests.c',
  'core/basic_types.c',
  'core/brief.c',
  'core/card.c',
  'core/choice.c',
  'core/drive.c',
  'core/early.c',
  'core/form.c',
  'core/join.c',
  'core/kernel_choice.c',
  'core/lab.c',
  'core/lane.c',
  'core/measure.c',
  'core/names.c',
  'core/pack.c',
  'core/reducer.c',
  'core/request.c',
  'core/ring.c',
  'core/scratch.c',
  'core/settings.c',
  'core/shared.c',
  'core/survey.c',
  'core/team.c',
  'core/topology.c',
  'core/tree.c',
  'core/tuning.c',
  'core/type.c',
  'core/watch.c',
)

instruction_sets = {'baseline': []}
if host_machine.cpu_family() == 'x86_64'
  instruction_sets += {
    'avx2': ['-mavx2'],
    'avx512': ['-mavx512bw', '-mavx512dq', '-mavx512vl', '-mprefer-vector-width=512'],
  }
endif
kernel_sources = files('core/kernels.c', 'shmem/copy_loops.c')
kernel_names = {}
kernel_libraries = []
foreach name, flags : instruction_sets
  kernel_names += {
    name: ['-DKERNELS=kernels_' + name, '-DKERNELS_NAME="@0@"'.format(name), '-DCOPY_LOOPS=copy_loops_' + name],
  }
  kernel_libraries += static_library('kernels-' + name, kernel_sources,
    # A short loop that straddles two lines of code takes longer.
    c_args: flags + kernel_names[name] + ['-ffp-contract=off', '-falign-loops=64'],
    override_options: get_option('b_sanitize') == 'none' ? ['optimization=3'] : [],
    include_directories: private_headers,
    gnu_symbol_visibility: 'hidden',
  )
endforeach

# The plug-ins and the tests take the engine whole, internals included.
engine = static_library('corale-engine', engine_sources,
  c_args: engine_args,
  dependencies: engine_deps,
  link_whole: kernel_libraries,
  include_directories: private_headers,
  gnu_symbol_visibility: 'hidden',
)
engine_dep = declare_dependency(link_with: engine, dependencies: engine_deps, include_directories: private_headers)

# Arenas and their tables serve the whole process, across MPI's sessions, so the code is never unloaded.
resident = ['-Wl,-z,nodelete', '-Wl,-Bsymbolic-functions']

libcorale = shared_library('corale',
  link_whole: engine,
  dependencies: engine_deps,
  link_args: resident,
  version: meson.project_version(),
  install: true,
)
corale_dep = declare_dependency(link_with: libcorale, include_directories: public_headers)

subdir('netpath')
subdir('hosts')

# The pkg-config files name the libraries as flags, so that a user needs no headers of what corale links to.
pkgconfig = import('pkgconfig')
pkgconfig.generate(
  name: 'corale',
  description: 'Collectives among the processes of one node, through shared memory',
  libraries: ['-L${libdir}', '-lcorale'],
)
meson.override_dependency('corale', corale_dep)
install_headers('../include/corale.h', '../include/corale_lab.h')

foreach abi, library : corale_mpi_libs
  pkgconfig.generate(
    name: library.name(),
    description: 'A corale team from an MPI communicator',
    libraries: ['-L${libdir}', '-l' + library.name()],
    requires: ['corale', mpis[abi].name()],
  )
  meson.override_dependency(library.name(), corale_mpi_deps[abi])
endforeach
if mpis.keys().length() > 0
  install_headers('../include/corale_mpi.h')
endif
