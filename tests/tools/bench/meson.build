test('bench-match',
  executable('test_match', 'test_match.c', '../../../tools/bench/match.c',
    include_directories: [public_headers, bench_headers],
    dependencies: cmocka,
  ),
  suite: 'bench',
)

rules_sources = []
foreach name : ['bench/cores', 'bench/lasting', 'bench/lists', 'bench/rules', 'bench/setups', 'cli', 'text']
  rules_sources += files('../../../tools' / name + '.c')
endforeach
test('bench-rules',
  executable('test_rules', 'test_rules.c', rules_sources,
    include_directories: [tool_headers, bench_headers],
    dependencies: [cmocka, corale_dep, bench_deps, dependency('popt')],
  ),
  suite: 'bench',
)

test('bench-commands', find_program('commands.sh'), env: tool_test_env, suite: 'bench', timeout: 300)
if 'component' not in left_out and 'mpich' in mpis
  test('bench-launchers', isolate,
    args: files('launchers.sh'),
    env: tool_test_env,
    depends: shared_module('faulty-mpi', 'faulty_mpi.c', dependencies: openmpi),
    suite: 'bench',
    timeout: 300,
  )
endif
