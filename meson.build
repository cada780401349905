project('corale', 'c',
  version: '0.1.0',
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

public_headers = include_directories('include')
private_headers = include_directories('include', 'src')

subdir('src')
subdir('tools')
subdir('examples')
if get_option('tests').allowed() and not meson.is_subproject()
  subdir('tests')
endif
