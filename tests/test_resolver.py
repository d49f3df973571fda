"""Several things go wrong in one run. Which is the verdict, and how sure may it be?"""

import pytest
from harness import judgement, suspects

SLIP = "cu.launch('tuned', block=2048)"
WORK = "cu.launch('k'); cu.sync()"


def first(verdict):
    return verdict["first_fault"]["call"], verdict["first_fault"]["code"]


def in_child(code):
    return f"\nif not os.fork():\n    {code}\nos.wait()\n"


def test_a_childs_probe_does_not_hide_a_hardware_fault(store):
    code = "cu.start()" + in_child("cu.call('cuInit', 0); os._exit(0)") + WORK
    verdict = store.diagnose(code, sim="kernel:k=214")
    assert (first(verdict), verdict["class"]) == (("cuCtxSynchronize", 214), "hardware")
    assert [past["routine"] for past in verdict["history"]] == [False]


def test_a_helper_that_found_no_gpu_does_not_hide_a_kernel_fault(store):
    helper = "os.environ['CUDA_VISIBLE_DEVICES'] = ''; os._exit(cu.call('cuInit', 0))"
    verdict = store.diagnose(in_child(helper) + "cu.start(); " + WORK, sim="kernel:k=700")
    assert (verdict["class"], suspects(verdict)) == ("application", ["k"])


@pytest.mark.parametrize(
    ("ending", "sim", "expected"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "", ("unknown", "possible")),
        ("cu.ctypes.string_at(0)", "", ("application", "possible")),
        ("cu.sync()", "cuCtxSynchronize=999@2", ("unknown", "possible")),
        ("cu.launch('bad'); cu.sync()", "kernel:bad=700", ("application", "likely")),
    ],
)
def test_a_slip_that_the_program_got_over_is_not_blamed_for_its_end(store, ending, sim, expected):
    verdict = store.diagnose(f"cu.start(); {SLIP}; {WORK}; {ending}", sim=sim)
    assert judgement(verdict) == expected
    assert [past["call"] for past in verdict["history"]] == ["cuLaunchKernel"]


def test_a_kill_straight_after_a_slip_leaves_doubt(store):
    verdict = store.diagnose(f"cu.start(); {SLIP}; os.kill(os.getpid(), signal.SIGKILL)")
    assert judgement(verdict) == ("application", "likely")


def test_a_slip_just_before_a_fault_keeps_that_faults_suspects(store):
    verdict = store.diagnose(f"cu.start(); {SLIP}; {WORK}", sim="kernel:k=700")
    assert (first(verdict), suspects(verdict)) == (("cuLaunchKernel", 1), ["k"])
    assert verdict["confidence"] == "likely"


@pytest.mark.parametrize("handled", [32 << 30, (1 << 30) + 1])
def test_an_allocators_last_failure_is_not_confused_with_its_first(store, handled):
    code = f"""cu.start()
for size in {handled}, 1 << 30, 1 << 30:
    if cu.allocate(size): {WORK}
sys.exit(1)"""
    verdict = store.diagnose(code, sim="cuMemAlloc=2@1 cuMemAlloc=2@3")
    assert (verdict["first_fault"]["bytes"], verdict["confidence"]) == (1 << 30, "possible")
    assert [past["routine"] for past in verdict["history"]] == [True]


def test_memory_on_another_gpu_is_no_retry(store):
    code = "cu.start(); cu.allocate(64); cu.in_thread(lambda: cu.allocate(64), gpu=1)"
    assert first(store.diagnose(code, sim="gpus=2 cuMemAlloc=2@1")) == ("cuMemAlloc", 2)


def test_an_impossible_request_before_a_bad_exit_is_named_despite_small_ones(store):
    verdict = store.diagnose(
        f"cu.start(); cu.allocate(1 << 44); cu.allocate(8); {WORK}; sys.exit(1)"
    )
    assert (first(verdict), verdict["confidence"]) == (("cuMemAlloc", 2), "possible")


def test_a_failed_allocation_is_evidence_for_an_illegal_access(store):
    code = f"cu.start(); cu.allocate(1 << 44); cu.allocate(8); {WORK}"
    verdict = store.diagnose(code, sim="kernel:k=700")
    assert first(verdict) == ("cuCtxSynchronize", 700)
    assert any("null pointer" in item["text"] for item in verdict["evidence"])


@pytest.mark.parametrize(
    "sim", ["cuCtxGetCurrent=999", "cuLaunchKernel=801@1", "cuLaunchKernel=4@1"]
)
def test_what_only_looks_routine(store, sim):
    verdict = store.diagnose(
        f"cu.start(); cu.make('cuCtxGetCurrent'); cu.launch('a'); {WORK}", sim=sim
    )
    assert "{}={}".format(*first(verdict)) == sim.split("@")[0]


def test_a_child_whose_end_was_not_seen_lowers_the_confidence(store):
    verdict = store.diagnose(in_child("cu.start(); os.abort()"))
    assert judgement(verdict) == ("none", "possible")
    assert any("how a child process ended" in gap for gap in verdict["missing"])


def test_a_helpers_slip_is_not_blamed_for_the_main_programs_crash(store):
    helper = in_child(f"cu.start(); {SLIP}; os._exit(1)")
    verdict = store.diagnose(f"{helper}cu.start(); {WORK}; cu.ctypes.string_at(0)")
    assert (verdict["first_fault"]["signal"], verdict["confidence"]) == ("SIGSEGV", "possible")


def test_work_that_the_ring_has_forgotten_still_counts_as_getting_over_a_slip(store):
    churn = "[cu.call('cuMemFree_v2', cu.allocate(8)) for _ in range(600)]"
    verdict = store.diagnose(f"cu.start(); {SLIP}; {WORK}; {churn}; cu.ctypes.string_at(0)")
    assert verdict["first_fault"]["signal"] == "SIGSEGV"


def test_an_allocation_cannot_explain_a_kernel_that_was_launched_before_it(store):
    code = "cu.start(); cu.launch('k'); cu.allocate(8); cu.sync(); sys.exit(1)"
    verdict = store.diagnose(code, sim="kernel:k=700 cuMemAlloc=2")
    assert (first(verdict), verdict["class"]) == (("cuCtxSynchronize", 700), "application")


def test_another_modules_success_is_no_retry(store):
    code = """cu.start(); module = cu.make('cuModuleLoadData', b'a'); cu.kernel('other')
cu.make('cuModuleGetFunction', module, b'k'); sys.exit(1)"""
    verdict = store.diagnose(code, sim="cuModuleLoadData=209@1")
    assert (first(verdict), verdict["class"]) == (("cuModuleLoadData", 209), "environment")


def test_a_missing_gpu_is_not_confidently_blamed_for_a_host_crash(store):
    verdict = store.diagnose("cu.call('cuInit', 0); cu.ctypes.string_at(0)", sim="gpus=0")
    assert verdict["confidence"] == "possible"


@pytest.mark.parametrize(
    ("sim", "confidence"),
    [("cuModuleGetFunction=500", "possible"), ("cuCtxGetDevice=201", "likely")],
)
def test_health_that_rests_on_unverified_knowledge_is_only_possible(store, sim, confidence):
    verdict = store.diagnose("cu.start(); cu.kernel('k'); cu.make('cuCtxGetDevice')", sim=sim)
    assert verdict["history"]
    assert judgement(verdict) == ("none", confidence)
