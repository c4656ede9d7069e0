use crate::harness::cases;

cases! {
    c_functions_get_a_class_by_their_return_type = "c/basic-classes",
    #[ignore = "slow"]
    c_that_cffi_pastes_as_text_is_judged = "c/cffi-source-read-as-text",
    #[ignore = "slow"]
    a_compiler_that_setup_py_calls_by_its_path_is_seen = "c/compiler-by-path",
    #[ignore = "slow"]
    a_library_that_cmake_adds_from_above_is_judged = "cpp/library-from-above",
    #[ignore = "slow"]
    a_library_loaded_with_ctypes_is_judged = "c/ctypes-library",
    a_child_with_an_empty_environment_sees_a_c_mutant = "c/empty-environment",
    #[ignore = "slow"]
    the_builds_own_flags_decide_what_is_built = "c/false-if",
    #[ignore = "slow"]
    an_in_tree_back_end_gets_its_dynamic_requirements = "c/in-tree-backend",
    a_header_included_twice_has_one_function = "c/included-twice",
    #[ignore = "slow"]
    a_header_in_two_extensions_is_switched_in_both = "c/inline-in-shared-header",
    #[ignore = "slow"]
    macros_hide_no_signature = "c/macros-in-signature",
    a_makefile_alone_is_a_build = "c/make-library",
    #[ignore = "slow"]
    meson_python_builds_with_guards = "c/meson-python",
    #[ignore = "slow"]
    c_that_runs_only_at_import_is_covered = "c/module-init-only",
    #[ignore = "slow"]
    none_decides_the_class_of_an_object_result = "c/object-results",
    one_run_judges_python_and_c = "c/python-and-c",
    strict_flags_decide_no_verdict = "c/strict-flags",
    #[ignore = "slow"]
    a_variadic_operand_is_evaluated_once = "c/variadic",
    #[ignore = "slow"]
    a_constexpr_mutant_gets_a_build_of_its_own = "cpp/constexpr-array-bound",
    #[ignore = "slow"]
    pybind11_methods_are_judged = "cpp/pybind11-class",
    #[ignore = "slow"]
    scikit_build_core_builds_with_guards = "cpp/scikit-build-core",
    #[ignore = "slow"]
    a_template_is_one_function_for_all_its_types = "cpp/template-two-types",
}
