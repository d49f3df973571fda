"""What the verdict is, for each kind of fault on the simulated driver."""

import json
import re

import pytest
from harness import BUILD, PROGRAMS, ROOT, TOOLKIT, Store, judgement, line_of, python, suspects

ERRORS = json.loads((ROOT / "knowledge/errors.json").read_text())["errors"]
STUB = next(TOOLKIT.glob("lib*/stubs/libcuda.so"), None)


def first(verdict):
    return verdict["first_fault"]["call"], verdict["first_fault"]["code"]


def test_the_first_failure_has_its_caller_and_later_ones_are_counted(store):
    done = store.run(BUILD / "examples/blur", sim="kernel:blur=700@3")
    verdict = store.verdict()
    fault = verdict["first_fault"]
    assert done.returncode == 1
    assert judgement(verdict) == ("application", "likely")
    assert (*first(verdict), fault["error"]) == ("cuMemcpyDtoH", 700, "CUDA_ERROR_ILLEGAL_ADDRESS")
    assert (fault["gpu"], fault["kernel"], suspects(verdict)) == ("0000:41:00.0", None, ["blur"])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", fault["time"])
    line = line_of("examples/blur.c", "cuMemcpyDtoH_v2(")
    assert list(fault["caller"].values())[:4] == ["blur", "fetch_result", "blur.c", line]
    later = [(each["call"], each["count"]) for each in verdict["consequences"]]
    assert later == [("cuMemFree", 1), ("cuModuleUnload", 1), (None, 1)]
    assert f"fetch_result at blur.c:{line}" in done.stderr


def test_a_call_in_a_library_is_traced_through_inlining(store):
    verdict = store.diagnose(f"""
        cu.start()
        cu.ctypes.CDLL("{PROGRAMS}/libdecoder.so").warm_cache(cu.ctypes.c_size_t(1 << 44))""")
    assert judgement(verdict) == ("application", "certain")
    assert verdict["first_fault"]["text"].startswith("cuMemAlloc(16 TiB) returned 2")
    source = "tests/programs/decoder.c"
    assert [list(frame.values())[:4] for frame in verdict["first_fault"]["stack"][:2]] == [
        ["libdecoder.so", "reserve", "decoder.c", line_of(source, "/* the call")],
        ["libdecoder.so", "warm_cache", "decoder.c", line_of(source, "the inlined call")],
    ]


def test_floods_push_out_neither_the_fault_nor_its_suspects(store):
    store.run(PROGRAMS / "stress", "flood", sim="kernel:guilty=700")
    verdict = store.verdict()
    assert (first(verdict), suspects(verdict)) == (("cuCtxSynchronize", 700), ["guilty"])
    assert verdict["consequences"][0]["count"] == 20_000
    assert [past["count"] for past in verdict["history"]] == [1_000_000]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (710, ("application", "likely")),
        (716, ("application", "likely")),
        (719, ("unknown", "possible")),
        (702, ("unknown", "possible")),
        (214, ("hardware", "likely")),
    ],
)
def test_sticky_errors_have_their_own_classes(store, code, expected):
    verdict = store.diagnose("cu.start(); cu.launch('k'); cu.sync()", sim=f"kernel:k={code}")
    assert judgement(verdict) == expected


def test_an_illegal_access_with_no_work_to_blame_is_unknown(store):
    code = "cu.start(); cu.launch('k'); cu.sync(); cu.sync()"
    verdict = store.diagnose(code, sim="cuCtxSynchronize=700@2")
    assert (verdict["class"], suspects(verdict)) == ("unknown", [])


def test_every_error_gets_a_verdict_that_is_not_overconfident(tmp_path):
    for error in [*ERRORS, {"code": 12345}]:
        store = Store(tmp_path / str(error["code"]))
        done = store.run(BUILD / "examples/blur", sim=f"cuModuleLoadData={error['code']}")
        verdict = store.verdict()
        assert done.returncode == 1
        if error["code"] == 600:
            assert verdict["class"] == "none"
            continue
        assert verdict["first_fault"]["code"] == error["code"]
        assert verdict["actions"]
        assert verdict["confidence"] != "certain" or error["code"] == 34


def test_a_refused_launch_names_its_kernel_and_shape(store):
    verdict = store.diagnose("cu.start(); cu.launch('_Z5scalePf', block=4096); cu.sync()")
    kernel = verdict["first_fault"]["kernel"]
    assert judgement(verdict) == ("application", "certain")
    assert (kernel["name"], kernel["block"]) == ("scale", [4096, 1, 1])
    assert any(
        "(4096,1,1)" in item["text"] for item in verdict["evidence"] if item["source"] == "driver"
    )


def test_a_refused_launch_with_a_legal_shape_is_not_certain(store):
    verdict = store.diagnose("cu.start(); cu.launch('k')", sim="cuLaunchKernel=701")
    assert judgement(verdict) == ("application", "likely")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("cu.allocate(15 << 30); cu.allocate(2 << 30)", ("application", "possible")),
        ("cu.allocate(1 << 20); cu.allocate(1 << 20)", ("environment", "possible")),
    ],
)
def test_out_of_memory_weighs_what_the_process_held(store, code, expected):
    verdict = store.diagnose(f"cu.start(); {code}; sys.exit(1)", sim="cuMemAlloc=2@2")
    assert judgement(verdict) == expected


def test_an_ignored_failure_comes_before_the_fault_that_follows(store):
    code = "cu.start(); cu.allocate(1 << 44); cu.launch('k'); cu.sync()"
    verdict = store.diagnose(code, sim="kernel:k=700")
    assert (first(verdict), judgement(verdict)) == (("cuMemAlloc", 2), ("application", "likely"))
    assert verdict["consequences"][0]["code"] == 700
    assert suspects(verdict) == ["k"]


@pytest.mark.parametrize("sticky", [214, 719])
def test_a_slip_does_not_take_the_blame_for_a_fault_that_may_be_hardware(store, sticky):
    code = "cu.start(); cu.launch('a', block=0); cu.launch('k'); cu.sync()"
    verdict = store.diagnose(code, sim=f"kernel:k={sticky}")
    assert verdict["class"] == "unknown"
    assert str(sticky) in verdict["summary"]


def test_a_spoilt_capture_is_blamed_on_the_call_that_spoilt_it(store):
    verdict = store.diagnose("""
        cu.start()
        stream = cu.stream()
        cu.call("cuStreamBeginCapture_v2", stream, 0)
        cu.sync(stream)
        cu.launch("k", stream)""")
    assert first(verdict) == ("cuStreamSynchronize", 900)
    assert verdict["consequences"][0]["code"] == 901


ROUTINE = {
    "not ready": ("cu.launch('k'); cu.call('cuStreamQuery', 0)", ""),
    "pointer probe": ("cu.make('cuPointerGetAttribute', 1, 8)", ""),
    "version probe": ("cu.call('cuGetProcAddress_v2', b'cuInit', 8, 99000, 0, 0)", ""),
    "context probe": ("cu.call('cuCtxSetCurrent', 0); cu.make('cuCtxGetDevice')", ""),
    "optional symbol": ("cu.kernel('absent')", "cuModuleGetFunction=500@1"),
    "retried allocation": ("cu.allocate(64); cu.allocate(64)", "cuMemAlloc=2@1"),
    "smaller allocation": ("cu.allocate(1 << 44); cu.allocate(64)", ""),
    "second image": ("cu.make('cuModuleLoadData', b'a'); cu.kernel('a')", "cuModuleLoadData=209@1"),
    "unloading": ("cu.call('cuMemFree_v2', 8)", "cuMemFree=4"),
    "clean-up": ("cu.call('cuMemFree_v2', 8)", "cuMemFree=709"),
    "inside a vendor's library": (
        f"cu.ctypes.CDLL('{PROGRAMS}/libcudnn_imitation.so').warm_cache(64)",
        "cuMemAlloc=2",
    ),
}


@pytest.mark.parametrize("name", ROUTINE)
def test_routine_failures_are_history(store, name):
    code, sim = ROUTINE[name]
    verdict = store.diagnose(f"cu.start(); {code}", sim=sim)
    assert (verdict["class"], verdict["first_fault"], store.incidents()) == ("none", None, [])
    assert bool(verdict["history"]) == (name != "not ready")


@pytest.mark.parametrize("name", [name for name in ROUTINE if name != "clean-up"])
def test_routine_failures_never_displace_a_real_one(store, name):
    code, sim = ROUTINE[name]
    code = f"cu.start(); {code}; cu.use(); cu.launch('bad'); cu.sync(); sys.exit(1)"
    assert first(store.diagnose(code, sim=f"{sim} kernel:bad=700")) == ("cuCtxSynchronize", 700)


def test_a_bad_free_in_the_middle_of_work_is_not_clean_up(store):
    verdict = store.diagnose("cu.start(); cu.call('cuMemFree_v2', 8); cu.launch('k')")
    assert first(verdict) == ("cuMemFree", 1)


def test_a_probe_just_before_a_bad_exit_is_only_possible(store):
    verdict = store.diagnose("cu.start(); cu.make('cuDeviceGetAttribute', 1, 7); sys.exit(1)")
    assert (first(verdict), verdict["confidence"]) == (("cuDeviceGetAttribute", 101), "possible")


def test_an_exit_status_alone_is_no_fault(store):
    verdict = store.diagnose("cu.start(); cu.make('cuPointerGetAttribute', 1, 8); sys.exit(3)")
    assert verdict["class"] == "none"
    assert "status 3" in verdict["summary"]


def test_a_kernel_fault_that_only_clean_up_meets_is_still_a_fault(store):
    code = "cu.start(); cu.launch('k'); cu.call('cuMemFree_v2', cu.allocate(8))"
    verdict = store.diagnose(code, sim="cuMemFree=700")
    assert (first(verdict), suspects(verdict)) == (("cuMemFree", 700), ["k"])


@pytest.mark.skipif(not STUB, reason="needs the CUDA toolkit's stub of libcuda")
def test_the_toolkits_stub(store, tmp_path):
    (tmp_path / "libcuda.so.1").symlink_to(STUB)
    done = store.run(BUILD / "examples/blur", env={"LD_LIBRARY_PATH": str(tmp_path)})
    verdict = store.verdict()
    assert done.returncode == 1
    assert (first(verdict), judgement(verdict)) == (("cuInit", 34), ("environment", "certain"))
    assert any(str(STUB.resolve()) in item["text"] for item in verdict["evidence"])


def test_no_device_is_a_fault_only_for_a_program_that_needed_one(store):
    hidden = {"CUDA_VISIBLE_DEVICES": ""}
    assert store.diagnose("cu.call('cuInit', 0)", env=hidden)["class"] == "none"
    for code in ("sys.exit(cu.call('cuInit', 0))", "cu.start(); cu.allocate(8)"):
        verdict = store.diagnose(code, env=hidden)
        assert (first(verdict), judgement(verdict)) == (("cuInit", 100), ("environment", "likely"))
        assert {"source": "journal", "text": 'CUDA_VISIBLE_DEVICES was "".'} in verdict["evidence"]


@pytest.mark.parametrize(
    ("sim", "mentioned"),
    [
        ("cuModuleGetFunction=209", "sm_90"),
        ("cuModuleLoadData=222 version=12020", "CUDA up to 12.2"),
    ],
)
def test_code_that_cannot_be_loaded(store, sim, mentioned):
    store.run(BUILD / "examples/blur", sim=sim)
    verdict = store.verdict()
    assert judgement(verdict) == ("environment", "likely")
    assert any(mentioned in item["text"] for item in verdict["evidence"])


def test_a_missing_image_comes_before_the_launch_of_its_null_handle(store):
    verdict = store.diagnose(
        "cu.start(); cu.launch('k'); sys.exit(1)", sim="cuModuleGetFunction=209"
    )
    assert (first(verdict), verdict["class"]) == (("cuModuleGetFunction", 209), "environment")


FORK = "\nif not os.fork():\n    {}\n    os._exit({})\nos.wait()"


def test_fork_after_init(store):
    verdict = store.diagnose("cu.start()" + FORK.format("cu.allocate(8)", 0))
    assert (first(verdict), judgement(verdict)) == (("cuMemAlloc", 3), ("application", "certain"))
    assert any("spawn" in action for action in verdict["actions"])


@pytest.mark.parametrize(("status", "expected"), [(0, "none"), (1, "application")])
def test_the_runtime_asks_only_a_question_in_a_forked_child(store, status, expected):
    code = "cu.start()" + FORK.format("cu.make('cuCtxGetCurrent')", status)
    assert store.diagnose(code)["class"] == expected


def test_fork_before_init_is_fine(store):
    verdict = store.diagnose(FORK.format("cu.start(); cu.launch('k'); cu.sync()", 0))
    assert (verdict["class"], len(store.journals())) == ("none", 1)


def test_a_host_crash_is_not_blamed_on_unfinished_kernels(store):
    verdict = store.diagnose("cu.start(); cu.launch('k'); cu.ctypes.string_at(0)")
    assert judgement(verdict) == ("application", "possible")
    assert (first(verdict), suspects(verdict)) == ((None, None), [])
    assert verdict["first_fault"]["signal"] == "SIGSEGV"


def test_a_crash_in_a_call_names_the_call_and_blames_nobody(store):
    verdict = store.diagnose("cu.start(); cu.launch('k')", sim="cuLaunchKernel=crash")
    assert (verdict["class"], first(verdict)) == ("unknown", ("cuLaunchKernel", None))
    assert "cuLaunchKernel(k)" in verdict["summary"]


def test_an_abort_after_an_error_is_its_consequence(store):
    verdict = store.diagnose("cu.start(); cu.allocate(1 << 44); os.abort()")
    assert (first(verdict), judgement(verdict)) == (("cuMemAlloc", 2), ("application", "certain"))
    assert "SIGABRT" in verdict["consequences"][0]["text"]


def test_a_crash_behind_a_shell_is_inferred(store):
    store.run("bash", "-c", '"$@"; exit', "-", *python("cu.start(); os.abort()"))
    assert store.verdict()["first_fault"]["signal"] == "SIGABRT"


def test_a_worker_that_its_parent_ends_is_no_fault(store):
    verdict = store.diagnose(FORK.format("cu.start(); os.kill(os.getpid(), signal.SIGTERM)", 0))
    assert verdict["class"] == "none"
    assert "without calling exit" in verdict["history"][0]["text"]
