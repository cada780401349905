support_sources = files('arithmetic.c', 'job.c', 'layout.c', 'mixture.c', 'require.c', 'trial.c')
support_headers = [private_headers, include_directories('..')]

support_dep = declare_dependency(
  link_with: static_library('test-support', support_sources, 'confine.c', 'usage.c',
    include_directories: support_headers,
    dependencies: [engine_deps, cmocka],
  ),
  include_directories: support_headers,
  compile_args: engine_args,
  dependencies: [engine_dep, cmocka],
)
