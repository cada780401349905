tool_headers = include_directories('.')
bench_sources = []
bench_deps = []
have_bench = import('fs').exists('bench/meson.build')
if have_bench
  subdir('bench')
endif

corale_command = executable('corale',
  files('cli.c', 'main.c', 'text.c'),
  bench_sources,
  c_args: have_bench ? ['-DHAVE_BENCH'] : [],
  dependencies: [corale_dep, dependency('popt'), bench_deps],
  install: true,
)
