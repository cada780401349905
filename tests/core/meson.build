if not is_variable('support_dep')
  subdir_done()
endif

foreach name : ['random_calls']
  test(name, executable(name, name + '.c', dependencies: support_dep), suite: 'core', timeout: 600)
endforeach
