foreach name : ['arena', 'containers', 'copy']
  test(name, executable(name, name + '.c', dependencies: support_dep), suite: 'shmem', timeout: 600)
endforeach
