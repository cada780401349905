cluster = find_program('cluster')
mpich_parting = shared_module('parting', 'parting.c')
subdir('simulation')

# Scenarios of across.c.
results = [
  'random_blocking_calls_are_exact',
  'reductions_in_place_are_exact_over_1_to_5_segments',
  'elements_may_be_larger_than_a_segment',
  'operands_stay_in_rank_order',
  'an_op_that_does_not_commute_gets_whole_records',
  'merged_intercommunicators_work_from_every_root',
  'sums_have_the_same_bits_whoever_is_late',
]
hangs = [
  'nobody_waits_for_a_rank_that_has_left',
  'a_wildcard_receive_gets_only_the_users_message',
  'a_barrier_lets_the_users_transfer_through',
  'threads_set_up_their_communicators_at_once',
]
requests = [
  'random_requests_are_exact',
  'a_leader_in_a_receive_advances_its_request',
  'communicators_take_requests_in_any_order_and_may_be_freed',
]
errors = ['errors_between_leaders_reach_the_handler']
spawning = ['spawned_ranks_work_from_every_root']
random = ['random_blocking_calls_are_exact']
random_forms = ['random_requests_are_exact']

# `to_host` is what else may go to the host. An op that does not commute does so where a node's ranks are scattered.
jobs = [
  {'name': 'by block', 'hosts': '2+2', 'route': 'component', 'run': results + hangs + requests},
  {'name': 'with late ranks', 'hosts': '3+1', 'route': 'component', 'run': ['a_long_wait_is_no_mismatch']},
  {'name': 'with a freed communicator', 'hosts': '2+1', 'route': 'component',
   'run': ['with_threads_a_send_may_outlive_its_communicator']},
  {'name': 'with a slow rank', 'hosts': '1+2', 'route': 'component', 'run': ['a_slow_rank_holds_the_root_back'],
   'env': hosts_sanitized ? {'SANITIZED': '1'} : {}},
  {'name': 'during an idup', 'hosts': '2+1', 'route': 'openmpi-preload', 'run': ['set_up_does_not_wait_for_an_idup'],
   'served': ['-a', 'barrier .*declined', '-e', 'MPI_Comm_idup']},
  {'name': 'during an idup', 'hosts': '2+1', 'route': 'mpich-preload', 'run': ['set_up_does_not_wait_for_an_idup']},
  {'name': 'during an idup', 'hosts': '2+2', 'route': 'component', 'run': ['set_up_does_not_wait_for_an_idup'],
   'env': {'OMPI_MCA_coll_han_priority': '50'}},
  {'name': 'above han', 'hosts': '1+2', 'route': 'component', 'run': random, 'env': {'OMPI_MCA_coll_han_priority': '50'}},
  {'name': 'below han', 'hosts': '2+2', 'route': 'component', 'run': ['sums_have_the_same_bits_whoever_is_late'],
   'env': {'OMPI_MCA_coll_han_priority': '100'}},
  {'name': 'with spawned ranks', 'hosts': '2+1', 'route': 'component', 'run': spawning},
  {'name': 'with a lone rank', 'hosts': '1+3', 'route': 'component', 'run': results + errors},
  {'name': 'with a large node', 'hosts': '18+3', 'route': 'component', 'run': random + random_forms},
  {'name': 'with a wide node', 'hosts': '11+2', 'route': 'component', 'run': random + random_forms,
   'env': {'CORALE_CROWDED': 'no', 'CORALE_TOPOLOGY': 'package:2 l3:2 core:3 pu:1'}},
  {'name': 'with the root alone', 'hosts': '1+2', 'route': 'openmpi-preload', 'run': results + errors},
  {'name': 'dealt in turn', 'hosts': '2+1+2', 'route': 'component', 'run': results + requests, 'env': {'DEAL': 'yes'}},
  {'name': 'dealt in turn', 'hosts': '2+1+2', 'route': 'openmpi-preload', 'run': random + hangs, 'env': {'DEAL': 'yes'}},
  {'name': 'by block', 'hosts': '1+3', 'route': 'mpich-preload', 'run': results + hangs + errors},
  {'name': 'by block', 'hosts': '4+4+4+4+4+4+4+4', 'route': 'component', 'run': random_forms},
  {'name': 'dealt in turn', 'hosts': '4+4+4+4+4+4+4+4', 'route': 'component', 'run': random_forms, 'env': {'DEAL': 'yes'}},
  {'name': 'with default segments', 'hosts': '2+1+2', 'route': 'component', 'run': ['large_calls_are_exact'],
   'env': {'CORALE_LEADER_SEGMENT': ''}},
  {'name': 'round a ring', 'hosts': '2+1+2', 'route': 'component', 'run': random + random_forms,
   'env': {'CORALE_LEADER_ALGORITHM': 'ring'}, 'served': ['-e', 'nodes: ring']},
  {'name': 'by halving', 'hosts': '1+2+1+1+1+1', 'route': 'component', 'run': random,
   'env': {'CORALE_LEADER_ALGORITHM': 'halving'}, 'served': ['-e', 'bcast .*nodes: halving']},
  {'name': 'leaves large blocks to the host', 'hosts': '2+1', 'route': 'component',
   'run': ['nobody_waits_for_a_rank_that_has_left'], 'env': {'CORALE_LEADER_BLOCK': ''},
   'served': ['-a', 'gather|scatter', '-e', 'scatter .*not offered']},
  {'name': 'with one /dev/shm full', 'hosts': '2+2', 'route': 'component', 'run': random,
   'env': {'SMALL_SHM': 'node2'}},
  {'name': 'under one host name', 'hosts': '4', 'route': 'component', 'run': random, 'served': ['-e', 'nodes: '],
   'wrapper': find_program('apart').full_path(), 'env': {'OMPI_MCA_btl': 'self,tcp'}},
  {'name': 'past the limit on private communicators', 'hosts': '1+2', 'route': 'openmpi-preload',
   'run': ['many_communicators_can_live'], 'served': ['-a', 'declined', '-e', 'too many live communicators']},
  {'name': 'goes to the host', 'hosts': '1+1+1', 'route': 'component',
   'run': ['sums_have_the_same_bits_whoever_is_late'], 'served': ['-n', '-e', 'served 0 of']},
]
may_go_to_host = '(reduce|reduce_init|gatherv) .*not offered across nodes|no two ranks share memory|intercommunicator'
test_env = {
  'BUILD': meson.project_build_root(),
  'CORALE_WARMUP': '0',
  'CORALE_LEADER_SEGMENT': '4K',
  'CORALE_LEADER_BLOCK': '1G',
}
test_needs = [plugins, mpich_yield, mpich_parting]

foreach abi, mpi : mpis
  across = executable('across-' + abi, 'across.c', dependencies: mpi_test_deps[abi])
  foreach job : jobs
    usable = job['route'] != 'component' or 'component' not in left_out
    if usable and (job['route'] == 'mpich-preload') == (abi == 'mpich')
      test('@0@ on @1@ @2@'.format(job['route'], job['hosts'], job['name']), isolate,
        args: [served.full_path(), '-a', may_go_to_host, job.get('served', []), cluster.full_path(), job['hosts'],
               job['route'], job.get('wrapper', []), across.full_path(), job['run']],
        env: test_env + job.get('env', {}),
        depends: [test_needs, across],
        suite: 'netpath',
        timeout: 330,
      )
    endif
  endforeach

  linked = executable('linked-' + abi, 'linked.c', dependencies: [mpi_test_deps[abi], corale_mpi_deps[abi]])
  foreach hosts : abi == 'mpich' ? ['2+2'] : ['2+1+2', '1+1+1']
    test('corale_mpi.h under @0@ on @1@'.format(abi, hosts), isolate,
      args: [cluster.full_path(), hosts, abi, linked.full_path()],
      env: {'BUILD': meson.project_build_root()},
      depends: [mpich_yield, mpich_parting, linked],
      suite: 'netpath',
      timeout: 330,
    )
  endforeach
endforeach

# For `compare` and `draw-timeline`. The second takes the library whole, to watch its stages.
if 'openmpi' in mpis
  executable('speed', 'speed.c', dependencies: mpi_test_deps['openmpi'], override_options: ['optimization=3'])
  executable('timeline', 'timeline.c', netpath_api,
    link_with: netpaths['openmpi'],
    dependencies: [engine_dep, mpis['openmpi']],
  )
endif
