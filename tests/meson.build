cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('core')
subdir('hosts')
subdir('netpath')
subdir('tools')
