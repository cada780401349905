isolate = find_program('isolate')
served = find_program('served')
route = find_program('route')
mpich_yield = shared_module('yield', 'yield.c')
hosts_sanitized = get_option('b_sanitize') != 'none'
online_cpus = run_command('getconf', '_NPROCESSORS_ONLN', check: true).stdout().strip().to_int()
hosts_env = {
  'BUILD': meson.project_build_root(),
  'MPIRUN': '',
  'CORALE_WARMUP': '0',
  'TIME_LIMIT': '110',
  'OMPI_MCA_mpi_yield_when_idle': '1', # other tests run meanwhile
}

# By MPI ABI: what a test program links, and the property test.
mpi_test_deps = {}
mpi_properties = {}
hosts_targets = [mpich_yield]

foreach abi, mpi : mpis
  support = static_library('support-' + abi,
    files('../support/activity.c', 'buffer.c', 'folding.c', 'harness.c', 'issue.c', 'layout.c', 'trial.c', 'usage.c'),
    dependencies: mpi,
  )
  mpi_test_deps += {abi: declare_dependency(
    link_with: support,
    dependencies: [mpi, dependency('threads')],
    include_directories: '.',
  )}

  names = ['communicators', 'huge', 'mistakes', 'ops', 'progress', 'property', 'resources', 'results', 'threads']
  has_sessions = cc.has_header_symbol('mpi.h', 'MPI_Session_init', dependencies: mpi)
  names += has_sessions ? ['sessions'] : []
  names += hosts_sanitized ? [] : ['starved'] # it replaces malloc, as the sanitizer does
  programs = {}
  foreach name : names
    programs += {name: executable(name + '-' + abi, name + '.c', dependencies: mpi_test_deps[abi])}
    hosts_targets += programs[name]
  endforeach
  mpi_properties += {abi: programs['property']}
  tool = shared_library('tool-' + abi, 'tool.c', dependencies: mpi)
  profiled = executable('profiled-' + abi, 'profiled.c', link_with: tool, dependencies: mpi_test_deps[abi])

  # A case: `job` is the ranks and the command. `served` holds that script's options, and `outer` a command around it.
  each = [programs['resources'], 'every_collective_works']
  declined = ['-n', '-a', 'declined']
  apart = ['-n', '-a', 'no two ranks share memory']
  on_rank_1 = ['sh', '-c', '[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" != 1 ] || export "$0"; exec "$@"']
  # Skips where user namespaces are forbidden, as under chroot.
  as_user = ['sh', '-c', '$0 true || exit 77; exec $0 "$@"', 'unshare --map-user=1000 --map-group=1000']
  # Transports that still work where the hosts' own shared memory fails.
  aside = {'OMPI_MCA_btl': 'self,tcp', 'OMPI_MCA_btl_tcp_if_include': 'lo', 'UCX_TLS': 'self,sysv'}
  cases = {
    'results': {'job': ['7', programs['results']]},
    'results on two ranks': {'job': ['2', programs['results']]},
    'ops': {'job': ['3', programs['ops']]},
    'threads': {'job': ['2', programs['threads'], 'threads_first_use_their_communicators_at_once']},
    'communicators': {'job': ['3', programs['communicators']], 'served': ['-a', 'intercomm|blocking calls only']},
    'delayed callback': {'job': ['3', programs['communicators'], 'a_request_may_delay_such_a_callback']},
    'resources': {'job': ['2', programs['resources']], 'env': hosts_sanitized ? {'SANITIZED': '1'} : {}},
    'counter wrap': {
      'job': ['3', programs['property'], '1', '200', '300000', 'blocking'],
      'env': {'CORALE_FIRST_CALL': '4294967280'},
    },
    'default warm-up': {
      'job': ['3'] + each,
      'env': {'CORALE_WARMUP': ''},
      'served': ['-a', 'is new', '-e', 'barrier .* host: the communicator is new'],
    },
    'mistakes': {'job': ['3', programs['mistakes']], 'served': ['-a', 'invalid arguments|no kernel']},
    'timeout': {
      'job': ['3', programs['mistakes'], 'a_timeout_names_the_missing_rank'],
      'env': {'CORALE_TIMEOUT': '2'},
    },
    # The shell outlives its rank, which keeps the death from the launcher.
    'dead peer': {
      'job': ['3', 'sh', '-c', '"$0" survivors_are_told_who_died; sleep 20', programs['mistakes']],
      'served': ['-f', '-e', 'both survivors were told'],
    },
    'bad setting': {'job': ['2'] + each, 'env': {'CORALE_RADIX': '1'}, 'served': ['-f', '-e', 'corale: CORALE_RADIX.*from 2']},
    'differing settings': {
      'job': ['2'] + on_rank_1 + ['CORALE_RADIX=3'] + each,
      'served': declined + ['-e', 'ranks 0 and 1 differ in the setting .radix'],
    },
    'memory budget': {
      'job': ['2', programs['resources'], 'service_returns_once_communicators_are_freed'],
      'env': {'CORALE_MEMORY': '2M'},
      'served': ['-a', 'allreduce.*declined|allgather.*declined', '-e', 'allreduce.*declined', '-e', ' exscan '],
    },
    'tiny shm': {'job': ['3'] + each, 'env': aside + {'SHM_OPTIONS': 'size=1m'}},
    'read-only shm': {'job': ['3'] + each, 'env': aside + {'SHM_OPTIONS': 'ro'}},
    'shm fills up': {
      'job': ['2', programs['resources'], 'shm_may_fill_up_after_the_start'],
      'env': aside + {'CORALE_MEMORY': '4M', 'SHM_OPTIONS': 'size=@0@m'.format(4 * (online_cpus + 1))},
      'served': ['-a', 'declined', '-e', 'in /dev/shm: No space'],
    },
    'no descriptors': {
      'job': ['2', programs['resources'], 'a_rank_may_have_no_descriptor_left'],
      'served': ['-a', 'declined'],
    },
    'ordinary user': {'job': ['3'] + each, 'outer': as_user},
    'rank not dumpable': {
      'job': ['2'] + on_rank_1 + ['NOT_DUMPABLE=1'] + each,
      'env': aside,
      'outer': as_user,
      'served': apart,
    },
    'pid namespaces': {'job': ['2', 'unshare', '--pid', '--fork', '--mount-proc'] + each, 'env': aside, 'served': apart},
  }
  if has_sessions
    cases += {'sessions': {'job': ['2', programs['sessions']] + (abi == 'openmpi' ? ['again'] : [])}}
  endif
  if not hosts_sanitized
    cases += {'failing allocations': {
      'job': ['2', programs['starved']],
      'env': {'CORALE_WARMUP': '1'},
      'served': ['-a', 'is new|declined'],
    }}
  endif
  if abi == 'openmpi' # MPICH cannot spawn over UCX
    cases += {'spawn': {
      'job': ['2', programs['communicators'], 'spawned_ranks_join_their_parents'],
      'env': aside,
      'served': ['-a', 'intercomm'],
    }}
  endif

  mpifort = find_program('mpifort.' + abi, required: false)
  foreach binding : mpifort.found() ? ['mpif_h', 'mpi', 'mpi_f08'] : []
    name = 'callers-@0@-@1@'.format(binding, abi)
    caller = custom_target(name,
      input: 'callers.F90',
      output: name,
      # mpif.h declares no interfaces, so each call seems to contradict the last.
      command: [mpifort, '-DBINDING_' + binding, '-w', '-fallow-argument-mismatch', '-J@OUTDIR@',
                '-Dbinding=' + name.underscorify(), # the module's file must not be another build's
                hosts_sanitized ? ['-fsanitize=' + get_option('b_sanitize')] : [], '@INPUT@', '-o', '@OUTPUT@'],
      build_by_default: true,
    )
    hosts_targets += caller
    cases += {'fortran ' + binding: {'job': ['2', caller], 'served': ['-e', 'served 9 of 9 ']}}
  endforeach

  routes = {abi + '-preload': cases + {
    'property': {'job': ['5', programs['property'], '2', '800', '1000000', 'blocking', 'large-count']},
    'linked profiler': {'job': ['2', profiled]},
    'allocations': {
      'job': ['2', programs['resources'], 'allocations_leave_room_in_shm'],
      'env': aside + {'CORALE_MEMORY': '4M', 'SHM_OPTIONS': 'size=@0@m'.format(4 * (online_cpus + 4))},
    },
    'progress': {
      'job': ['3', programs['progress'], 'a_send_in_flight_advances_during_a_barrier',
              'an_unreceived_message_does_not_stall_the_host', 'an_iallreduce_advances_while_its_rank_receives',
              'ranks_with_unlike_bindings_agree'],
      'served': ['-a', 'blocking calls only'],
    },
  }}
  if abi == 'openmpi' and is_variable('component')
    alias_target('component-tests', component, hosts_targets)
    forms = ['blocking', 'nonblocking', 'persistent']
    routes += {'component': cases + {
      'property': {'job': ['5', programs['property'], '3', '800', '1000000'] + forms},
      'property on two ranks': {'job': ['2', programs['property'], '4', '800', '2000000'] + forms},
      'property on twelve ranks': {'job': ['12', programs['property'], '5', '400', '100000'] + forms},
      # A machine with few CPUs would get the algorithms of crowded teams.
      'property on a wide node': {
        'job': ['17', programs['property'], '6', '300', '300000'] + forms,
        'env': {'CORALE_CROWDED': 'no', 'CORALE_TOPOLOGY': 'package:2 l3:3 core:3 pu:1', 'CORALE_ALGORITHM': 'spread'},
        'served': ['-e', 'allreduce .* butterfly', '-e', 'allgatherv .* lineup', '-e', 'bcast .* spread'],
      },
      'progress': {'job': ['3', programs['progress']]},
      'threads with requests': {'job': ['3', programs['threads'], 'threads_advance_each_others_requests']},
      'request from a callback': {'job': ['3', programs['threads'], 'a_callback_may_start_a_request']},
      'mismatched request': {'job': ['3', programs['mistakes'], 'a_request_carries_its_mismatch']},
      'MCA parameter': {
        'job': ['3', '--mca', 'coll_corale_warmup', '1'] + each,
        'served': ['-a', 'barrier.*is new', '-e', 'barrier .* 1  host: the communicator is new'],
      },
      'bad MCA parameter': {
        'job': ['2', '--mca', 'coll_corale_ring', 'large'] + each,
        'served': ['-f', '-e', 'coll_corale_ring.*whole number'],
      },
      'above han': {'job': ['3', '--mca', 'coll_han_priority', '50'] + each},
      'below han': {'job': ['3', '--mca', 'coll_han_priority', '100'] + each},
      'below tuned': {'job': ['3', '--mca', 'coll_corale_priority', '20'] + each},
      'without tuned': {'job': ['3', '--mca', 'coll', '^tuned'] + each},
    }}
  endif

  foreach way, route_cases : routes
    foreach name, case : route_cases
      test(way + ' ' + name, isolate,
        args: [case.get('outer', []), served.full_path(), case.get('served', []), route.full_path(), way, case['job']],
        env: hosts_env + case.get('env', {}),
        depends: [way == 'component' ? component : preloads[abi], mpich_yield],
        suite: ['hosts', way],
        timeout: 120,
      )
    endforeach
  endforeach
endforeach

# For outside/measure.
if 'openmpi' in mpis
  foreach name : ['costs', 'patterns']
    executable(name, f'outside/@name@.c', 'outside/figures.c', dependencies: mpi_test_deps['openmpi'])
  endforeach
  shared_module('stopwatch', 'outside/stopwatch.c',
    dependencies: [engine_dep.partial_dependency(compile_args: true, includes: true), mpis['openmpi']],
  )
endif
