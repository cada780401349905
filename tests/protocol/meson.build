if get_option('b_sanitize') != 'none'
  message('The protocol tests are left out: they bring instrumentation of their own.')
  subdir_done()
endif

instrument = ['-fsanitize=thread', '-DCORALE_SANITIZED', '-U_FORTIFY_SOURCE']
quickly = ['optimization=1']
watched_kernels = []
foreach name, flags : instruction_sets
  watched_kernels += static_library('watched-kernels-' + name, kernel_sources,
    c_args: instrument + kernel_names[name],
    include_directories: private_headers,
    override_options: quickly,
  )
endforeach

# The copies come first on the include path, and so take the place of the originals.
mutated = meson.current_build_dir() / 'mutated'
mutations = custom_target('mutations',
  command: [find_program('mutate'), meson.project_source_root() / 'src', mutated, '@OUTPUT@'],
  depend_files: files('../../src/shmem/mailbox.h', '../../src/core/verbs/post.h', '../../src/core/verbs/receive.h'),
  output: 'mutations.h',
)

watched = {}
foreach name, extra : {'engine': [[], []], 'mutant': [[mutations], ['-iquote', mutated]]}
  watched += {name: declare_dependency(
    link_with: [support_library, static_library('watched-' + name, engine_sources, extra[0],
      # An inlined memcpy would not be instrumented.
      c_args: instrument + extra[1] + ['-fno-builtin-memcpy', '-fno-builtin-memset'],
      dependencies: engine_deps,
      include_directories: support_headers,
      link_with: watched_kernels,
      override_options: quickly,
    )],
    dependencies: [engine_deps, cmocka, maths],
    include_directories: support_headers,
  )}
endforeach

machine = declare_dependency(
  link_whole: static_library('machine', 'hooks.c', 'machine.c', include_directories: support_headers),
  link_args: '-Wl,--wrap=memcpy,--wrap=memset,--wrap=madvise,--wrap=sched_yield,--wrap=syscall,--wrap=clock_gettime',
)

executable('count', 'count.c', 'traffic.c', dependencies: [machine, watched['engine']])

foreach name, parts : {
  'interleavings': ['engine', 'scenes.c', 'races.c'],
  'mutants': ['mutant', 'scenes.c', 'races.c'],
  'scaling': ['engine', 'traffic.c'],
}
  sources = [name + '.c']
  foreach i : range(1, parts.length())
    sources += parts[i]
  endforeach
  test(name, executable(name, sources, dependencies: [machine, watched[parts[0]]]), suite: 'protocol', timeout: 600)
endforeach

# ThreadSanitizer cannot start under the wider address randomisation of recent kernels.
threads = executable('threads', 'threads.c', dependencies: watched['mutant'], link_args: '-fsanitize=thread')
test('threads', find_program('setarch'), args: ['--addr-no-randomize', threads], suite: 'protocol', timeout: 600)
