//! The projects of tests/cases/state, in which state passes between tests, or a failure lies outside any.

use crate::harness::cases;

cases! {
    branches_on_current_test = "state/branches-on-current-test",
    #[ignore = "slow"]
    c_state_slow_reader = "state/c-state-slow-reader",
    context_variable_left_set = "state/context-variable-left-set",
    copyreg_reducer = "state/copyreg-reducer",
    decimal_traps = "state/decimal-traps",
    index_built_by_a_fixture = "state/index-built-by-a-fixture",
    #[ignore = "slow"]
    leaked_thread_hangs_exit = "state/leaked-thread-hangs-exit",
    leftovers_of_a_tests_own_run = "state/leftovers-of-a-tests-own-run",
    #[ignore = "slow"]
    many_tests_leave_state = "state/many-tests-leave-state",
    max_warnings = "state/max-warnings",
    module_named_like_typing = "state/module-named-like-typing",
    only_flaky_tests = "state/only-flaky-tests",
    own_log_handler = "state/own-log-handler",
    pack_hides_a_constant = "state/pack-hides-a-constant",
    parameters_from_a_set = "state/parameters-from-a-set",
    partner_hides_a_handler = "state/partner-hides-a-handler",
    randomly_fixed_seed = "state/randomly-fixed-seed",
    renamed_dict_key = "state/renamed-dict-key",
    rewritten_assert_message = "state/rewritten-assert-message",
    sessionfinish_exit_status = "state/sessionfinish-exit-status",
    singledispatch_registry = "state/singledispatch-registry",
    sqlite_in_memory = "state/sqlite-in-memory",
    state_in_a_child_process = "state/state-in-a-child-process",
    strict_xfail_reads_state = "state/strict-xfail-reads-state",
    subclass_registry_grows = "state/subclass-registry-grows",
    subtest_after_a_skip = "state/subtest-after-a-skip",
    syrupy_unused_snapshot = "state/syrupy-unused-snapshot",
    token_from_an_earlier_test = "state/token-from-an-earlier-test",
    two_mutants_cancel = "state/two-mutants-cancel",
    unclosed_file_in_a_cycle = "state/unclosed-file-in-a-cycle",
}
