foreach name : ['arena', 'containers', 'copy', 'wait']
  test(name, executable(name, name + '.c', dependencies: support_dep), suite: 'shmem', timeout: 600)
endforeach
