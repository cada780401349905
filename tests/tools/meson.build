tool_test_env = {
  'BUILD': meson.project_build_root(),
  'SOURCE': meson.project_source_root(),
  'SANITIZED': (get_option('b_sanitize') != 'none').to_string(),
}

test('commands', find_program('commands.sh'), env: tool_test_env, suite: 'tools', timeout: 120)
if 'component' not in left_out and 'mpich' in mpis
  test('routes', find_program('routes.sh'), env: tool_test_env, suite: 'tools', timeout: 120)
  foreach name : ['jobs', 'install']
    test(name, isolate, args: files(name + '.sh'), env: tool_test_env, suite: 'tools', timeout: 300)
  endforeach
endif

if import('fs').exists('bench/meson.build')
  subdir('bench')
endif
