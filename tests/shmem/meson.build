foreach name : ['arena', 'containers']
  test(name, executable(name, name + '.c', dependencies: support_dep), suite: 'shmem', timeout: 600)
endforeach
