project('corale', 'c',
  version: '0.9.0',
  license: 'BSD-3-Clause',
  meson_version: '>= 1.0',
  default_options: ['c_std=gnu11', 'buildtype=release', 'debug=true', 'optimization=2', 'warning_level=2'],
)

cc = meson.get_compiler('c')
if host_machine.system() != 'linux' or cc.sizeof('void *') != 8
  error('corale needs 64-bit Linux')
endif

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCORALE_VERSION="@0@"'.format(meson.project_version()),
  '-Wconversion',
  '-Wshadow',
  '-Wno-missing-field-initializers', # a short initialiser zeroes the rest on purpose
  language: 'c',
)
if get_option('b_sanitize') != 'none'
  add_project_arguments('-DCORALE_SANITIZED', language: 'c')
endif

public_headers = include_directories('include')
private_headers = include_directories('include', 'src')

# Each MPI that was found, by its ABI, and for each part that is left out, why.
mpis = {}
left_out = {}
foreach abi, packages : {'openmpi': ['ompi-c'], 'mpich': ['mpich', 'mvapich', 'impi']}
  mpi = dependency(packages, required: get_option(abi), include_type: 'system', method: 'pkg-config')
  if mpi.found()
    mpis += {abi: mpi}
  elif get_option(abi).disabled()
    left_out += {abi: '-D@0@=disabled'.format(abi)}
  else
    left_out += {abi: 'found no @0@.pc (see --pkg-config-path)'.format(packages[0])}
  endif
endforeach

cmocka = dependency('', required: false)
if meson.is_subproject()
  left_out += {'command': 'corale is a subproject', 'tests': 'corale is a subproject'}
else
  cmocka = dependency('cmocka', required: get_option('tests'))
  if not cmocka.found()
    left_out += {'tests': get_option('tests').disabled() ? '-Dtests=disabled' : 'found no cmocka'}
  endif
endif

subdir('src')
if 'command' not in left_out
  subdir('tools')
  subdir('examples')
  install_man('man/corale.1', 'man/corale.3')
endif
if 'tests' not in left_out
  subdir('tests')
endif

foreach key, part : {
  'engine': 'libcorale',
  'command': 'corale command',
  'component': 'Open MPI component',
  'openmpi': 'Open MPI preload and library',
  'mpich': 'MPICH preload and library',
  'tests': 'Tests',
}
  if key in left_out
    summary(part, [false, left_out[key]], bool_yn: true, list_sep: ': ')
  else
    summary(part, key in mpis ? [true, 'against ' + mpis[key].version()] : [true], bool_yn: true, list_sep: ', ')
  endif
endforeach
