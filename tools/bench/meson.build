bench_headers = include_directories('.')

# Optimised further, so that rewriting and checking cost little beside a call.
measuring = static_library('corale-measuring',
  files(
    'worker/board.c',
    'worker/cell.c',
    'worker/element.c',
    'worker/measure.c',
    'worker/pattern.c',
    'worker/probe.c',
    'worker/rehearsal.c',
    'worker/workload.c',
  ),
  include_directories: public_headers,
  dependencies: cc.find_library('m'),
  override_options: ['optimization=3'],
)

bench_workers = []
foreach abi, mpi : mpis
  mpi_libdir = mpi.get_variable('libdir', default_value: '')
  bench_workers += executable('corale-bench-' + abi, files('worker/backend_mpi.c', 'worker/main_mpi.c'),
    include_directories: public_headers,
    dependencies: [mpi, dependency('dl')],
    link_with: measuring,
    install: true,
    install_rpath: mpi_libdir.startswith('/usr/lib') ? '' : mpi_libdir,
    install_dir: get_option('libdir') / 'corale',
  )
endforeach

bench_sources = files(
  'bench.c',
  'cells.c',
  'cores.c',
  'figures.c',
  'html.c',
  'job.c',
  'lasting.c',
  'lists.c',
  'match.c',
  'matrices.c',
  'output.c',
  'pages.c',
  'plot.c',
  'progress.c',
  'record.c',
  'rules.c',
  'setups.c',
  'study.c',
  'tables.c',
  'tune.c',
  'worker/backend_native.c',
)
bench_deps = [
  declare_dependency(link_with: measuring),
  dependency('hwloc', include_type: 'system'),
  dependency('numa', include_type: 'system'),
  dependency('jansson', version: '>= 2.13', include_type: 'system'),
  cc.find_library('m'),
]
