# What `corale run` must know of the Open MPI that the component is built against. Asking ompi_info at each
# launch would add a fifth of a second to every job.
built_for = {'OPEN_MPI_VERSION': '', 'OPEN_MPI_LIBRARY': '', 'OPEN_MPI_COMPONENTS': ''}
if 'openmpi' in mpis
  built_for += {
    'OPEN_MPI_VERSION': openmpi.version(),
    'OPEN_MPI_LIBRARY': run_command('realpath', openmpi.get_variable('libdir') / 'libmpi.so', check: true).stdout(),
  }
endif
if 'component' not in left_out
  answer = run_command(openmpi.get_variable('prefix') / 'bin/ompi_info', '--parsable', '--path', 'pkglibdir',
    check: true)
  built_for += {'OPEN_MPI_COMPONENTS': answer.stdout().replace('path:pkglibdir:', '')}
endif
definitions = configuration_data()
foreach name, value : built_for
  definitions.set_quoted(name, value.strip())
endforeach
configure_file(output: 'built_for.h', configuration: definitions)

# The command finds the library, and through it the plug-ins, wherever the prefix is moved.
libdir_from_bin = '$ORIGIN' / run_command('realpath', '--canonicalize-missing', '--no-symlinks',
  '--relative-to', get_option('prefix') / get_option('bindir'), get_option('prefix') / get_option('libdir'),
  check: true).stdout().strip()

tool_headers = include_directories('.')
subdir('bench')

corale_command = executable('corale',
  files(
    'cli.c',
    'doctor.c',
    'env.c',
    'installation.c',
    'launch.c',
    'main.c',
    'route.c',
    'run.c',
    'settings.c',
    'system.c',
    'text.c',
    'topo.c',
    'variables.c',
    'which_mpi.c',
  ),
  bench_sources,
  dependencies: [corale_dep, dependency('popt'), dependency('dl'), bench_deps],
  install: true,
  install_rpath: libdir_from_bin,
)

executable('corale-probe', 'probe.c',
  dependencies: dependency('dl'),
  install: true,
  install_dir: get_option('libdir') / 'corale',
)

install_data('corale.bash', rename: 'corale', install_dir: get_option('datadir') / 'bash-completion/completions')
