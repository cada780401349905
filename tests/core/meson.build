# Each program, and the C library functions that it intercepts.
core_tests = {
  'acquisitions': ['malloc', 'calloc', 'reallocarray', 'aligned_alloc', 'tsearch', 'posix_fallocate64', 'open64',
                   'pwrite64', 'mmap64', 'pthread_mutex_lock'],
  'arguments': [],
  'deaths': ['getrandom'],
  'exact': [],
  'kernels': [],
  'kills': [],
  'memory': [],
  'mismatches': [],
  'offers': ['process_vm_readv'],
  'packer': [],
  'random_calls': [],
  'requests': [],
  'settings': [],
  'surveys': ['hwloc_topology_load'],
  'trees': [],
  'uneven': [],
}
foreach name, wrapped : core_tests
  wrap_args = []
  foreach function : wrapped
    wrap_args += '-Wl,--wrap=' + function
  endforeach
  program = executable(name, name + '.c', dependencies: support_dep, link_args: wrap_args)
  test(name, program, suite: 'core', timeout: 600)
endforeach

# Too long, too large or too sensitive to load for `meson test`.
foreach name : ['costs', 'huge', 'soak']
  executable(name, name + '.c', dependencies: support_dep)
endforeach
