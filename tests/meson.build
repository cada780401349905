cmocka = dependency('cmocka', required: get_option('tests'))
if not cmocka.found()
  subdir_done()
endif

subdir('support')
subdir('shmem')
subdir('core')
subdir('protocol')
subdir('hosts')
subdir('netpath')
subdir('tools')
