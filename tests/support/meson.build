maths = cc.find_library('m')
support_headers = [private_headers, include_directories('..')]
support_library = static_library('test-support',
  'activity.c', 'arithmetic.c', 'confine.c', 'job.c', 'layout.c', 'mixture.c', 'require.c', 'trial.c', 'usage.c',
  include_directories: support_headers,
  dependencies: [engine_deps, cmocka],
)

support_dep = declare_dependency(
  link_with: support_library,
  compile_args: engine_args,
  include_directories: support_headers,
  dependencies: [engine_dep, cmocka, maths],
)
