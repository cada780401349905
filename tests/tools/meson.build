if import('fs').exists('bench/meson.build')
  subdir('bench')
endif
