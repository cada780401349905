unshipped_headers = include_directories('missing')
# Open MPI 5's internal headers include PMIx's.
internals = [openmpi]
if openmpi.version().version_compare('>= 5')
  internals += dependency('pmix', required: false, include_type: 'system').partial_dependency(compile_args: true)
endif
if not openmpi.version().version_compare('>= 4') or not openmpi.version().version_compare('< 6')
  left_out += {'component': 'it supports Open MPI 4 and 5; the preload serves this one'}
  subdir_done()
elif not cc.check_header(meson.current_source_dir() / 'version.h',
                         args: '-D_GNU_SOURCE', dependencies: internals, include_directories: unshipped_headers)
  left_out += {'component': 'this Open MPI lacks internal headers (--with-devel-headers); the preload serves it'}
  subdir_done()
endif

component = shared_module('mca_coll_corale',
  files('component.c', 'entries.c', 'hidden_type.c', 'module.c', 'request.c', 'wire.c'),
  name_prefix: '',
  c_args: engine_args + cc.get_supported_arguments('-mcx16'), # Open MPI's free lists swap 16 bytes at once
  include_directories: unshipped_headers,
  dependencies: [engine_dep, internals],
  link_with: netpaths['openmpi'],
  link_args: private_engine,
  gnu_symbol_visibility: 'hidden',
  install: true,
  install_dir: get_option('libdir') / 'corale' / 'openmpi',
)
plugins += component
